package worktree

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

// maxNamedInFolder is how many files of an ignored folder are named one by one.
const maxNamedInFolder = 10

// newFiles sorts the files that a tree lacks into those that join the change
// and those that are left out.
type newFiles struct {
	names    []string // with caches that git ignores as one folder each
	products productRules
	setup    setupState
	mentions mentioned

	ignored, staged, edited map[string]bool
	deletedNames            map[string]bool // without their folders
}

func (w *Worktree) findNew(
	ctx context.Context, ws workspace.Workspace, base plumbing.Hash, found status, mentions mentioned,
) (newFiles, error) {
	n := newFiles{
		products: productRules{w.repo.Objects(), base, map[string]bool{}}, setup: w.setup, mentions: mentions,
		ignored: setOf(found.ignored), staged: setOf(found.staged), deletedNames: map[string]bool{},
	}
	for _, name := range found.deleted {
		n.deletedNames[path.Base(name)] = true
	}
	var closed []string
	for _, name := range found.ignored {
		if path.Base(name) == ".gitignore" {
			n.products.marked[path.Dir(name)] = true // tools make their folders ignore themselves
		}
		if _, cache := n.cache(name); !cache && strings.HasSuffix(name, "/") {
			closed = append(closed, name)
		} else {
			n.names = append(n.names, name)
		}
	}
	for mention := range mentions {
		if mention.Verb == Written && within(n.ignored, mention.Path) != "" {
			closed = append(closed, mention.Path)
		}
	}
	for _, name := range found.staged {
		if within(n.ignored, name) != "" {
			closed = append(closed, name)
		}
	}
	contents, err := w.list(ctx, ws, allFiles, closed)
	if err != nil {
		return n, err
	}
	n.names = slices.Concat(n.names, found.untracked, contents)
	slices.Sort(n.names)
	n.names = slices.Compact(n.names)
	n.products.mark(n.names, found.deleted)

	fromSetup := slices.DeleteFunc(slices.Clone(n.names), func(name string) bool { return !w.setup.files[name] })
	edited, err := w.list(ctx, ws, filesSinceSetup, fromSetup)
	n.edited = setOf(edited)
	return n, err
}

// cache returns the cache or build product that a path is, or lies in.
func (n newFiles) cache(name string) (screen.Omission, bool) {
	if cache := within(n.setup.caches, name); cache != "" {
		return screen.Omission{Path: cache, Reason: screen.ReasonSetup}, true
	}
	product, ok := n.products.match(name)
	return screen.Omission{Path: product, Reason: screen.ReasonBuildProduct}, ok
}

// sort returns the files to add, and notes the others in left.
func (n newFiles) sort(left screen.Omissions) (added []string) {
	inFolder := map[screen.Omission][]string{}
	for _, name := range n.names {
		omission, omitted := n.judge(name)
		folder := within(n.ignored, name)
		switch {
		case !omitted:
			added = append(added, name)
		case omission.Reason == screen.ReasonSetup && folder != "":
		case omission.Path == name && folder != "":
			group := screen.Omission{Path: folder, Reason: omission.Reason}
			inFolder[group] = append(inFolder[group], name)
		default:
			left.Add(omission)
		}
	}
	for group, names := range inFolder {
		if len(names) > maxNamedInFolder {
			names = []string{group.Path}
		}
		for _, name := range names {
			left.Add(screen.Omission{Path: name, Reason: group.Reason})
		}
	}
	return added
}

// judge says why a new file is no part of the change, if it is not.
func (n newFiles) judge(name string) (omission screen.Omission, omitted bool) {
	omission, omitted = n.guess(name)
	switch {
	case !omitted:
		return screen.Omission{Path: name, Reason: screen.ReasonNestedRepository}, strings.HasSuffix(name, "/")
	case n.addedByName(name, omission.Path):
		return screen.Omission{}, false
	case omission.Path != name && n.mentions[Mention{Written, name}]:
		return screen.Omission{Path: name, Reason: screen.ReasonInCache}, true
	}
	return omission, true
}

func (n newFiles) guess(name string) (screen.Omission, bool) {
	cache, isCache := n.cache(name)
	ignored := within(n.ignored, name) != "" && !n.staged[name] // git stages an ignored file only if forced
	switch {
	case isCache && (cache.Path != name || !n.deliberate(name)):
		return cache, true
	case n.edited[name]:
		return screen.Omission{Path: name, Reason: screen.ReasonSetupEdited}, true
	case n.setup.files[name]:
		return screen.Omission{Path: name, Reason: screen.ReasonSetup}, true
	case ignored && n.deletedNames[path.Base(name)]:
		return screen.Omission{Path: name, Reason: screen.ReasonMoved}, true
	}
	return screen.Omission{Path: name, Reason: screen.ReasonIgnored}, ignored
}

func (n newFiles) addedByName(name, scope string) bool {
	if folder := within(n.ignored, name); folder != "" && len(folder) < len(scope) {
		scope = folder
	}
	return n.staged[name] && n.mentions.covers(Staged, name, scope)
}

// deliberate reports whether a file that looks like a build product was written by hand, or moved.
func (n newFiles) deliberate(name string) bool {
	return n.mentions[Mention{Written, name}] || n.deletedNames[path.Base(name)]
}

// within returns the member of a set that is this path, or a folder above it.
func within(set map[string]bool, name string) string {
	for _, dir := range slices.Backward(git.ParentDirs(name)) {
		if set[dir+"/"] {
			return dir + "/"
		}
	}
	if set[name] {
		return name
	}
	return ""
}

func setOf[T comparable](members []T) map[T]bool {
	set := make(map[T]bool, len(members))
	for _, member := range members {
		set[member] = true
	}
	return set
}
