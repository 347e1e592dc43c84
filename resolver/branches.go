package resolver

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/checkout"
)

// fetchBranches adds to heads, in one transfer, the branches that it lacks.
func (r *run) fetchBranches(ctx context.Context, heads map[string]string, branches ...string) error {
	var refs []string
	for _, branch := range branches {
		if ref := checkout.BranchRef(branch); heads[ref] == "" && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	fetched, err := r.git.FetchListed(ctx, r.listing, refs...)
	maps.Copy(heads, fetched)
	return err
}

// head returns the commit of a branch, or "" if there is no such branch.
func (r *run) head(ctx context.Context, heads map[string]string, branch string) (string, error) {
	err := r.fetchBranches(ctx, heads, branch)
	return heads[checkout.BranchRef(branch)], err
}

// tree returns the tree of a commit, or id itself if that is a tree.
func (r *run) tree(id string) string {
	if commit, err := r.git.Commit(id); err == nil {
		return commit.Tree
	}
	return id
}

// unfinishedTrailer marks a commit that later work replaces. It names the tree,
// so a commit that a person has amended no longer counts as the bot's.
func unfinishedTrailer(tree string) string { return "Resolver-Unfinished: " + tree }

func (r *run) isUnfinished(id string) bool {
	commit, err := r.git.Commit(id)
	return err == nil && len(commit.Parents) > 0 && strings.HasSuffix(strings.TrimSpace(commit.Message), unfinishedTrailer(commit.Tree))
}

// beneathUnfinished returns the commit that new work on head follows. The other
// parents of a commit that is replaced pass to its successor.
func (r *run) beneathUnfinished(ctx context.Context, head string) (string, error) {
	if !r.isUnfinished(head) {
		return head, nil
	}
	commit, err := r.git.Commit(head)
	if err != nil {
		return "", err
	}
	r.task.Merged = commit.Parents[1:]
	_, err = r.git.Fetch(ctx, commit.Parents...)
	return commit.Parents[0], err
}

// planAside keeps unfinished work off an open pull request, and takes up what
// an earlier run left beside it.
func (r *run) planAside(ctx context.Context, heads map[string]string, pull int) (err error) {
	aside := &r.task.Aside
	r.task.Pull, aside.Name = pull, r.names().aside(pull)
	if aside.Head, err = r.head(ctx, heads, aside.Name); err != nil || aside.Head == "" || r.isUnfinishedMerge(aside.Head) {
		return err
	}
	merge, err := r.git.Merge(ctx, r.task.Target.Head, aside.Head)
	if err != nil {
		return err
	}
	if len(merge.Conflicts) > 0 {
		r.notice("The earlier work in commit %s conflicts with the pull request, so it was not used.", aside.Head)
		return nil
	}
	r.task.Start = merge.Tree
	return nil
}

// refetch brings back the objects of a resumed task. A Start that is no commit
// is the merge that planAside made, or else one that its job makes again.
func (r *run) refetch(ctx context.Context) error {
	commits := r.task.commits()
	fetched, err := r.git.Fetch(ctx, commits...)
	if err != nil {
		return err
	}
	// A head that this run has already pushed over may be gone, and is not needed.
	if fetched[r.task.Parent] == "" || fetched[r.task.Before] == "" {
		return fmt.Errorf("the run cannot be resumed, because commit %s is gone: ask again", r.task.Parent)
	}
	if !slices.Contains(commits, r.task.Start) && !r.task.Updating {
		_, err = r.git.Merge(ctx, r.task.Target.Head, r.task.Aside.Head)
	}
	return err
}
