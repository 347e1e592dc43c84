package job

import (
	"context"
	"fmt"
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// Repository is the bot's own copy of the repository that a request is about.
type Repository struct {
	Git *git.Repository
	// Branches are those on the server when the run began.
	Branches git.Branches
	// Trusted is the commit of the default branch.
	Trusted string
}

// Heads fetches branches in one transfer, and returns their commits by name.
// One that does not exist is left out.
func (r Repository) Heads(ctx context.Context, branches ...string) (git.Branches, error) {
	return r.Git.FetchBranches(ctx, r.Branches, branches...)
}

// Frozen returns the commit that is set up: the head of the setting base, or of the default branch.
func (s Scope) Frozen(ctx context.Context) (string, error) {
	base := s.Settings.Base
	if base == "" {
		return s.Trusted, nil
	}
	heads, err := s.Heads(ctx, base)
	if err == nil && heads[base] == "" {
		err = &config.SettingError{Err: fmt.Errorf("base: the repository has no branch %q", base)}
	}
	return heads[base], err
}

// WithUnfinished returns the task of an open pull request with a branch that keeps
// unfinished work off it. The task takes up what an earlier run left there.
func WithUnfinished(ctx context.Context, scope Scope, task record.Task) (record.Task, error) {
	name := scope.Publisher.Names().Unfinished(task.Pull)
	heads, err := scope.Heads(ctx, name)
	head := heads[name]
	task.Unfinished = record.Branch{Name: name, Head: head}
	if err != nil || head == "" {
		return task, err
	}
	earlier, err := scope.Git.Commit(head)
	if err != nil || publish.IsUnfinishedMerge(earlier) {
		return task, err
	}
	merge, err := scope.Git.Merge(ctx, task.Target.Head, head)
	if err != nil {
		return task, err
	}
	if len(merge.Conflicts) > 0 {
		const conflict = "The earlier work in commit %s conflicts with the pull request, so it was not used."
		record.Tellf(scope.Log, conflict, head)
		return task, nil
	}
	task.Start = merge.Tree
	return task, nil
}

// Refetch brings back the objects that a task from the log names. A Start that
// is no commit is a merge, which is made again.
func (r Repository) Refetch(ctx context.Context, task record.Task) error {
	commits := task.Commits()
	fetched, err := r.Git.Fetch(ctx, commits...)
	switch {
	case err != nil:
	// A head that this run has already pushed over may be gone, and is not needed.
	case fetched[task.Parent] == "" || fetched[task.Before] == "":
		err = fmt.Errorf("the run cannot be resumed, because commit %s is gone: ask again", task.Parent)
	case slices.Contains(commits, task.Start):
	case task.Updating:
		_, err = r.Git.Merge(ctx, task.Parent, task.Merged[0])
	default:
		_, err = r.Git.Merge(ctx, task.Target.Head, task.Unfinished.Head)
	}
	return err
}
