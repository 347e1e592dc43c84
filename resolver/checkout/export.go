package checkout

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// maxStatusRecords bounds the files that a workspace may list, tracked ones included.
const maxStatusRecords = 2_000_000

// maxWatched bounds the new files of set-up whose content is remembered.
const maxWatched = 200

// setupState is how the files differed from the commit after set-up.
type setupState struct {
	changed edits           // tracked files
	left    map[string]bool // new and ignored files, and folders with a final slash
	made    edits           // the first small new files that are not ignored
}

// status is how a workspace's files differ from a tree.
type status struct {
	modified, deleted, untracked, ignored []string
}

// Snapshot records what set-up has left and changed, so that exports leave it
// out. Call it once, after set-up and before the agent changes a file. Without
// a set-up it is not needed.
func (w *Worktree) Snapshot(ctx context.Context, ws workspace.Workspace) error {
	found, err := w.scan(ctx, ws, w.tree)
	if err != nil {
		return err
	}
	left := map[string]bool{}
	for _, name := range append(found.untracked, found.ignored...) {
		left[name] = true
	}
	changed, err := w.collect(ctx, ws, w.tree, found, nil, omissions{})
	if err != nil {
		return err
	}
	products := productRules{w.repo.objects, w.tree}
	watched := slices.DeleteFunc(found.untracked, func(name string) bool {
		_, product := products.match(name)
		return product
	})
	made, err := w.readSmall(ctx, ws, watched[:min(len(watched), maxWatched)])
	w.setup = setupState{changed, left, made}
	return err
}

func (w *Worktree) readSmall(ctx context.Context, ws workspace.Workspace, names []string) (edits, error) {
	wanted := map[string]byte{}
	for _, name := range names {
		wanted[name] = verbatim
	}
	return w.receive(ctx, ws, wanted, smallFileSize, omissions{})
}

// nameEdited marks the files of set-up that have changed since. They stay out,
// because a test's scratch database cannot be told from an edit.
func (w *Worktree) nameEdited(ctx context.Context, ws workspace.Workspace, left omissions) error {
	names := slices.DeleteFunc(w.setup.made.paths(), func(name string) bool { return left[name] != ReasonSetup })
	now, err := w.readSmall(ctx, ws, names)
	for _, name := range names {
		if now[name] != w.setup.made[name] {
			left[name] = ReasonSetupEdited
		}
	}
	return err
}

// Export turns the files in a workspace into a change, whatever was done to
// its .git, and names what it left out. Ignored files go unmentioned.
//
// The change's base is start: the tree or commit that was given to Apply in this
// workspace, or if that is empty, the commit that was checked out. Use
// [Repository.Compare] to measure the tree from another base.
func (w *Worktree) Export(ctx context.Context, ws workspace.Workspace, start string) (Change, []Omission, error) {
	start = cmp.Or(start, w.commit)
	base, err := w.repo.objects.treeOf(start)
	if err != nil {
		return Change{}, nil, err
	}
	left := omissions{}
	changes, err := w.changes(ctx, ws, base, left)
	if err != nil {
		return Change{}, nil, fmt.Errorf("export the change: %w", err)
	}
	change, err := w.repo.admit(ctx, start, changes)
	for err != nil && dropMalformed(changes, err, left) {
		change, err = w.repo.admit(ctx, start, changes)
	}
	return change, left.list(), err
}

func (w *Worktree) changes(ctx context.Context, ws workspace.Workspace, base plumbing.Hash, left omissions) (edits, error) {
	found, err := w.scan(ctx, ws, base)
	if err != nil {
		return nil, err
	}
	products := productRules{w.repo.objects, base}
	var added []string
	for _, name := range found.untracked {
		if omission, ok := w.leftover(products, name); ok {
			left[omission.Path] = omission.Reason
		} else {
			added = append(added, name)
		}
	}
	changes, err := w.collect(ctx, ws, base, found, added, left)
	if err != nil {
		return nil, err
	}
	for _, name := range added {
		if products.isProgram(name, changes[name]) {
			delete(changes, name)
			left[name] = ReasonBuildProduct
		}
	}
	return changes, errors.Join(w.nameEdited(ctx, ws, left), w.undoSetup(ctx, base, changes, left))
}

// leftover says why a new file is no part of the change, if it is not.
func (w *Worktree) leftover(products productRules, name string) (Omission, bool) {
	if product, ok := products.match(name); ok {
		return Omission{product, ReasonBuildProduct}, true
	}
	for _, dir := range parents(name) {
		if w.setup.left[dir+"/"] {
			return Omission{dir + "/", ReasonSetup}, true
		}
	}
	if w.setup.left[name] {
		return Omission{name, ReasonSetup}, true
	}
	return Omission{name, ReasonNestedRepository}, strings.HasSuffix(name, "/")
}

// undoSetup takes set-up's changes out of tracked files. Where the agent edited
// the very lines that set-up did, its version stands.
func (w *Worktree) undoSetup(ctx context.Context, base plumbing.Hash, changes edits, left omissions) error {
	for name, afterSetup := range w.setup.changed {
		final, changed := changes[name]
		original, err := w.repo.objects.leaf(w.tree, name)
		started, startErr := w.repo.objects.leaf(base, name)
		switch {
		case err != nil || startErr != nil:
			return errors.Join(err, startErr)
		case !changed || started != original: // Apply has overwritten set-up's version
		case final == afterSetup:
			delete(changes, name)
			left[name] = ReasonSetup
		case final.isFile() && afterSetup.isFile():
			merged, clean, err := w.repo.mergeFile(ctx, afterSetup, original, final)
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

func (w *Worktree) scan(ctx context.Context, ws workspace.Workspace, tree plumbing.Hash) (found status, err error) {
	err = w.inside(ctx, ws, nil, func(output *bufio.Reader) (err error) {
		found, err = parseStatus(output)
		return err
	}, "scan", tree.String())
	return found, err
}

// parseStatus reads `git status --porcelain -z` of an index that has no commit.
func parseStatus(output *bufio.Reader) (found status, err error) {
	budget := 256 << 20
	for range maxStatusRecords {
		record, err := readRecord(output, 0)
		if errors.Is(err, io.EOF) {
			return found, nil
		}
		if err != nil {
			return found, err
		}
		if len(record) < 4 || !plainPath(strings.TrimSuffix(record[3:], "/")) {
			return found, fmt.Errorf("unexpected record from git status: %.200q", record)
		}
		if budget -= len(record); budget < 0 {
			break
		}
		switch name := record[3:]; record[1] {
		case 'M', 'T':
			found.modified = append(found.modified, name)
		case 'D':
			found.deleted = append(found.deleted, name)
		case '?':
			found.untracked = append(found.untracked, name)
		case '!':
			found.ignored = append(found.ignored, name)
		}
	}
	return found, fmt.Errorf("the workspace has more than %d files, or 256 MiB of names, that are not ignored", maxStatusRecords)
}
