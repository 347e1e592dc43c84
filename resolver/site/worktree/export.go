package worktree

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

// setupState is how the files differed from the commit after set-up.
type setupState struct {
	changed git.Edits       // tracked files
	caches  map[string]bool // files, and folders with a final slash
	files   map[string]bool // the other new files, ignored or not
	stamp   string          // a file that is as old as the set-up
}

// Snapshot records what set-up has left and changed, so that exports leave it
// out. Call it once, after set-up and before the agent changes a file. Without
// a set-up it is not needed.
func (w *Worktree) Snapshot(ctx context.Context, ws workspace.Workspace) error {
	found, err := w.scan(ctx, ws, w.tree)
	if err != nil {
		return err
	}
	changed, err := w.collect(ctx, ws, w.tree, found, nil, screen.Omissions{})
	if err != nil {
		return err
	}
	made, err := w.findNew(ctx, ws, w.tree, found, nil)
	if err != nil {
		return err
	}
	w.setup = setupState{changed, map[string]bool{}, map[string]bool{}, "set-up-" + rand.Text()}
	for _, name := range made.names {
		if cache, ok := made.cache(name); ok {
			w.setup.caches[cache.Path] = true
		} else {
			w.setup.files[name] = true
		}
	}
	return stamp(filepath.Join(w.frozen, w.setup.stamp))
}

// Export turns the files in a workspace into a change, whatever was done to
// its .git, and names what it left out. A file that the agent has added by
// name, as its mentions show, is in the change whatever it looks like.
//
// The change's base is start: the tree or commit that was given to Apply in this
// workspace, or if that is empty, the commit that was checked out. Use
// [git.Repository.Compare] to measure the tree from another base.
func (w *Worktree) Export(
	ctx context.Context, ws workspace.Workspace, start string, mentions ...Mention,
) (git.Change, []screen.Omission, error) {
	start = cmp.Or(start, w.commit)
	base, err := w.repo.Objects().TreeOf(start)
	if err != nil {
		return git.Change{}, nil, err
	}
	left := screen.Omissions{}
	changes, err := w.changes(ctx, ws, base, setOf(mentions), left)
	if err != nil {
		return git.Change{}, nil, fmt.Errorf("export the change: %w", err)
	}
	change, err := w.repo.WriteChange(ctx, start, changes)
	for err != nil && dropMalformed(changes, err, left) {
		change, err = w.repo.WriteChange(ctx, start, changes)
	}
	return change, left.List(), err
}

// ChangedCaches names the caches of set-up in which a file has changed since.
// Export does not look into them, because they can be large.
func (w *Worktree) ChangedCaches(ctx context.Context, ws workspace.Workspace) ([]screen.Omission, error) {
	changed, err := w.list(ctx, ws, filesSinceSetup, slices.Collect(maps.Keys(w.setup.caches)))
	left := screen.Omissions{}
	for _, name := range changed {
		if cache := cmp.Or(within(w.setup.caches, name), within(w.setup.caches, name+"/")); cache != "" {
			left[cache] = screen.ReasonBuildProduct
		}
	}
	return left.List(), err
}

func (w *Worktree) changes(
	ctx context.Context, ws workspace.Workspace, base plumbing.Hash, mentions mentioned, left screen.Omissions,
) (git.Edits, error) {
	found, err := w.scan(ctx, ws, base)
	if err != nil {
		return nil, err
	}
	made, err := w.findNew(ctx, ws, base, found, mentions)
	if err != nil {
		return nil, err
	}
	added := made.sort(left)
	changes, err := w.collect(ctx, ws, base, found, added, left)
	if err != nil {
		return nil, err
	}
	for _, name := range added {
		if made.products.isProgram(name, changes[name]) && !made.addedByName(name, name) && !made.deliberate(name) {
			delete(changes, name)
			left[name] = screen.ReasonBuildProduct
		}
	}
	for _, name := range found.unstaged {
		if !mentions.covers(Unstaged, name, "") {
			continue
		}
		if changes[name].Exists() {
			left[name] = screen.ReasonUnstaged
		}
		changes[name] = git.Node{}
	}
	return changes, w.undoSetup(ctx, base, changes, mentions, left)
}

// undoSetup takes set-up's changes out of tracked files. Where the agent edited
// the very lines that set-up did, or added the file by name, its version stands.
func (w *Worktree) undoSetup(
	ctx context.Context, base plumbing.Hash, changes git.Edits, mentions mentioned, left screen.Omissions,
) error {
	for name, afterSetup := range w.setup.changed {
		final, changed := changes[name]
		original, err := w.repo.Objects().Leaf(w.tree, name)
		started, startErr := w.repo.Objects().Leaf(base, name)
		switch {
		case err != nil || startErr != nil:
			return errors.Join(err, startErr)
		case !changed || started != original: // Apply has overwritten set-up's version
		case mentions.covers(Staged, name, name), mentions.covers(Unstaged, name, name):
		case final == afterSetup:
			delete(changes, name)
			left[name] = screen.ReasonSetup
		case final.IsFile() && afterSetup.IsFile():
			merged, clean, err := w.repo.MergeFile(ctx, afterSetup, original, final)
			if err != nil {
				return err
			}
			if clean {
				changes[name] = merged
			}
		}
	}
	return nil
}

// dropMalformed leaves out the kind of file that fsck complains of, so that the
// rest of the work survives it.
func dropMalformed(changes git.Edits, complaint error, left screen.Omissions) (dropped bool) {
	for name := range changes {
		kind := strings.ToLower(path.Base(name))
		if (kind == git.ModulesFile || kind == git.AttributesFile) && strings.Contains(complaint.Error(), kind[1:]) {
			delete(changes, name)
			left[name], dropped = screen.ReasonMalformed, true
		}
	}
	return dropped
}
