package git

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// Merge is git's own merge of two commits.
type Merge struct {
	// Tree is the result. Conflicted text files hold conflict markers.
	Tree      string
	Conflicts []string
	Head      string
	Base      string
}

// Merge merges base into head, to bring a pull request up to date. An agent
// starts from the tree, and the merge commit's parents are Head and Base.
func (r *Repository) Merge(ctx context.Context, head, base string) (Merge, error) {
	if _, err := r.MergeBase(ctx, head, base); err != nil {
		return Merge{}, err
	}
	return r.mergeCommits(ctx, head, base)
}

func (r *Repository) mergeCommits(ctx context.Context, head, base string) (Merge, error) {
	r.objects.markWritten()
	output, err := r.git(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", head, base)
	fields := records(output)
	if len(fields) == 0 || err != nil && !exitedWith(err, 1) { // 1 means conflicts
		return Merge{}, fmt.Errorf("merge %s into %s: %w", base, head, cmp.Or(err, io.ErrUnexpectedEOF))
	}
	conflicts := slices.DeleteFunc(fields[1:], func(name string) bool { return name == "" })
	return Merge{Tree: fields[0], Conflicts: conflicts, Head: head, Base: base}, nil
}

// Unresolved returns the conflicted files of a merge that still hold its
// markers in tree, also where they have been renamed.
func (r *Repository) Unresolved(merge Merge, tree string) ([]string, error) {
	merged, suspects, err := r.EditsOf(Change{Base: merge.Tree, Tree: tree})
	if err != nil {
		return nil, err
	}
	for _, name := range merge.Conflicts {
		if _, changed := suspects[name]; !changed {
			suspects[name], err = r.objects.Leaf(merged, name)
			if err != nil {
				return nil, err
			}
		}
	}
	// Git labels the markers with the commits, so a file's own text is never mistaken for one.
	opening, closing := []byte("<<<<<<< "+merge.Head), []byte(">>>>>>> "+merge.Base)
	var unresolved []string
	for _, name := range suspects.Paths() {
		if !suspects[name].IsFile() {
			continue
		}
		content, err := r.objects.Blob(suspects[name].ID)
		if err != nil {
			return nil, err
		}
		if bytes.Contains(content, opening) || bytes.Contains(content, closing) {
			unresolved = append(unresolved, name)
		}
	}
	return unresolved, nil
}

// Rebase puts a change on top of another commit by a three-way merge. If there
// are conflicts, it names the files, and the returned change holds their markers.
func (r *Repository) Rebase(
	ctx context.Context, change Change, onto string,
) (rebased Change, conflicts []string, err error) {
	merge, err := r.mergeTrees(ctx, change.Base, onto, change.Tree)
	if err != nil {
		return Change{}, nil, err
	}
	rebased, err = r.Compare(ctx, onto, merge.Tree)
	return rebased, merge.Conflicts, err
}

// mergeTrees makes up a history in which ancestor is the merge base, so it needs none of the real one.
func (r *Repository) mergeTrees(ctx context.Context, ancestor, ours, theirs string) (Merge, error) {
	var commits []string
	for _, tree := range []string{ancestor, ours, theirs} {
		commit, err := r.WriteCommit(Commit{
			Tree: tree, Parents: commits[:min(1, len(commits))],
			Author: Person{Name: "resolver"}, Time: time.Unix(0, 0).UTC(),
		})
		if err != nil {
			return Merge{}, err
		}
		commits = append(commits, commit)
	}
	return r.mergeCommits(ctx, commits[1], commits[2])
}

// MergeFile merges three versions of one file, and reports whether that went cleanly.
func (r *Repository) MergeFile(ctx context.Context, ancestor, ours, theirs Node) (Node, bool, error) {
	const name = "file"
	var trees []string
	for _, version := range []Node{ancestor, ours, theirs} {
		tree, err := r.objects.Edit(plumbing.ZeroHash, Edits{name: version})
		if err != nil {
			return Node{}, false, err
		}
		trees = append(trees, tree.String())
	}
	merge, err := r.mergeTrees(ctx, trees[0], trees[1], trees[2])
	if err != nil || len(merge.Conflicts) > 0 {
		return Node{}, false, err
	}
	merged, err := r.objects.Leaf(plumbing.NewHash(merge.Tree), name)
	return merged, true, err
}
