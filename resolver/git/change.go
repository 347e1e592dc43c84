package git

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

// Change is the difference between two trees.
type Change struct {
	Base  string       `json:"base"` // a commit or a tree, as it was given
	Tree  string       `json:"tree"`
	Files []FileChange `json:"files"`
}

// Empty reports whether nothing changed.
func (c Change) Empty() bool { return len(c.Files) == 0 }

// Paths lists every path that the change touches, the old ones of renamed files too.
func (c Change) Paths() (paths []string) {
	for _, file := range c.Files {
		paths = append(paths, file.Paths()...)
	}
	return paths
}

// Status is what happened to a file.
type Status string

// A file whose mode or kind changed is Modified.
const (
	Added    Status = "added"
	Modified Status = "modified"
	Deleted  Status = "deleted"
	Renamed  Status = "renamed"
)

// Mode is a file's kind, as git and GitHub's API write it.
type Mode string

// The modes that a tree can give a file.
const (
	ModeFile       Mode = "100644"
	ModeExecutable Mode = "100755"
	ModeSymlink    Mode = "120000"
	ModeSubmodule  Mode = "160000"
)

// FileChange is one file of a Change.
type FileChange struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"` // set when Renamed
	Status  Status `json:"status"`
	Mode    Mode   `json:"mode,omitempty"`     // empty when Deleted
	OldMode Mode   `json:"old_mode,omitempty"` // empty when Added
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary,omitempty"`
}

// Paths returns the file's path and, for a rename, its old one.
func (f FileChange) Paths() []string {
	if f.OldPath != "" {
		return []string{f.Path, f.OldPath}
	}
	return []string{f.Path}
}

// Compare returns the change from base to target, each a commit or a tree.
func (r *Repository) Compare(ctx context.Context, base, target string) (Change, error) {
	from, to, err := r.trees(base, target)
	if err != nil {
		return Change{}, err
	}
	change := Change{Base: base, Tree: to.String()}
	if from == to {
		return change, nil
	}
	key := [2]plumbing.Hash{from, to}
	files, known := r.comparisons.get(key)
	if !known {
		output, err := r.diffTree(base, target, "-z", "--raw", "--numstat").run(ctx)
		if err != nil {
			return Change{}, err
		}
		if files, err = parseFileChanges(output); err != nil {
			return Change{}, err
		}
		r.comparisons.add(key, files)
	}
	change.Files = slices.Clone(files)
	return change, nil
}

// comparisons holds recent results, since every stage of a run asks about the same few trees.
type comparisons struct {
	mu    sync.Mutex
	known map[[2]plumbing.Hash][]FileChange
}

func (c *comparisons) get(trees [2]plumbing.Hash) ([]FileChange, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	files, known := c.known[trees]
	return files, known
}

func (c *comparisons) add(trees [2]plumbing.Hash, files []FileChange) {
	const most = 16
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil || len(c.known) == most {
		c.known = map[[2]plumbing.Hash][]FileChange{}
	}
	c.known[trees] = files
}

func (r *Repository) trees(a, b string) (first, second plumbing.Hash, err error) {
	first, err = r.objects.TreeOf(a)
	if err != nil {
		return first, second, err
	}
	second, err = r.objects.TreeOf(b)
	return first, second, err
}

// EditsOf returns a change's base tree and its edits, path by path.
func (r *Repository) EditsOf(change Change) (plumbing.Hash, Edits, error) {
	from, to, err := r.trees(change.Base, change.Tree)
	if err != nil {
		return from, nil, err
	}
	changes, err := r.objects.difference(from, to)
	return from, changes, err
}

// diffTree is the one way that trees are compared, so that all views agree on renames.
func (r *Repository) diffTree(from, to string, format ...string) gitCommand {
	args := slices.Concat([]string{"diff-tree", "-r", "--find-renames"}, format, []string{from, to, "--"})
	command := r.command(args...)
	command.settings = []setting{{"core.quotePath", "false"}}
	return command
}

// parseFileChanges reads `diff-tree -z --raw --numstat`: all the raw records,
// then the counts in the same order.
func parseFileChanges(output string) ([]FileChange, error) {
	fields := records(output)
	var files []FileChange
	for len(fields) > 1 && strings.HasPrefix(fields[0], ":") {
		raw := strings.Fields(fields[0][1:])
		if len(raw) != 5 {
			return nil, fmt.Errorf("unexpected record from git diff-tree: %q", fields[0])
		}
		file := FileChange{Path: fields[1], Status: Modified, OldMode: Mode(raw[0]), Mode: Mode(raw[1])}
		fields = fields[2:]
		switch letter := raw[4][0]; {
		case letter == 'A':
			file.Status, file.OldMode = Added, ""
		case letter == 'D':
			file.Status, file.Mode = Deleted, ""
		case letter == 'R' && len(fields) > 0:
			file.Status, file.OldPath, file.Path, fields = Renamed, file.Path, fields[0], fields[1:]
		}
		files = append(files, file)
	}
	for i := range files {
		length := 1
		if files[i].Status == Renamed {
			length = 3
		}
		if len(fields) < length {
			return nil, fmt.Errorf("git diff-tree gave no line counts for %q", files[i].Path)
		}
		added, rest, _ := strings.Cut(fields[0], "\t")
		removed, _, _ := strings.Cut(rest, "\t")
		files[i].Binary = added == "-"
		files[i].Added, _ = strconv.Atoi(added)
		files[i].Removed, _ = strconv.Atoi(removed)
		fields = fields[length:]
	}
	return files, nil
}

// Subset returns the change that has only the files that keep picks.
func (r *Repository) Subset(ctx context.Context, change Change, keep func(FileChange) bool) (Change, error) {
	base, all, err := r.EditsOf(change)
	if err != nil {
		return Change{}, err
	}
	kept := Edits{}
	for _, file := range change.Files {
		if keep(file) {
			for _, name := range file.Paths() {
				kept[name] = all[name]
			}
		}
	}
	if len(kept) == len(all) {
		return change, nil
	}
	tree, err := r.objects.Edit(base, kept)
	if err != nil {
		return Change{}, err
	}
	return r.Compare(ctx, change.Base, tree.String())
}

// Patch returns the change as a unified diff for people. It only names binary files.
func (r *Repository) Patch(ctx context.Context, change Change) (string, error) {
	if err := r.objects.require(change.Base, change.Tree); err != nil {
		return "", err
	}
	return r.diffTree(change.Base, change.Tree, "--patch").run(ctx)
}

// WritePatch writes a change as a unified diff, its files in the change's order.
// A file over 4 MiB counts as binary, which bounds the memory that its hunks take.
func (r *Repository) WritePatch(ctx context.Context, w io.Writer, change Change, contextLines int) error {
	if err := r.objects.require(change.Base, change.Tree); err != nil {
		return err
	}
	command := r.diffTree(change.Base, change.Tree, "--patch", "--unified="+strconv.Itoa(contextLines))
	command.settings = []setting{{"core.bigFileThreshold", "4m"}}
	command.stdout = w
	_, err := command.run(ctx)
	return err
}
