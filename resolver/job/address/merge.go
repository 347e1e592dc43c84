package address

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// withMerge has the task merge the base into a head that conflicts with it.
func withMerge(ctx context.Context, scope job.Scope, task record.Task) (record.Task, error) {
	heads, err := scope.Heads(ctx, task.Base)
	if err != nil {
		return task, err
	}
	merge, err := scope.Git.Merge(ctx, task.Parent, heads[task.Base])
	if err != nil {
		return task, err
	}
	// An earlier run may have left the same merge unfinished.
	earlier, _ := scope.Git.Commit(task.Unfinished.Head) // there may be none
	begun := publish.IsUnfinishedMerge(earlier) && earlier.Parents[0] == task.Parent
	if len(merge.Conflicts) == 0 && !begun {
		return task, nil
	}
	protected, err := security.NewPathMatcher(scope.Settings.Rules().ProtectedPaths)
	if err != nil {
		return task, err
	}
	if obstacle := obstacleToMerge(task, merge.Conflicts, protected.Match); obstacle != "" {
		const conflicts = "The pull request conflicts with %s, which was not merged: %s."
		record.Tellf(scope.Log, conflicts, record.Code(task.Base), obstacle)
		return task, nil
	}
	task.Updating, task.Start, task.Merged = true, merge.Tree, []string{merge.Base}
	if begun {
		task.Start, task.Merged = task.Unfinished.Head, earlier.Parents[1:2]
		return task, scope.Refetch(ctx, task)
	}
	return task, nil
}

func obstacleToMerge(task record.Task, conflicts []string, protected func(string) bool) string {
	switch i := slices.IndexFunc(conflicts, protected); {
	case task.Target.Name == "":
		return "the bot cannot push to its head"
	case i >= 0:
		return "the bot may not change " + record.Code(conflicts[i])
	case task.Start != task.Parent:
		return "the unfinished work comes first. Ask again for the merge"
	}
	return ""
}

var errUpToDate = errors.New("the branch has all of its base already")

// mergeBase returns the task and the files of a change with the base merged in.
// It is for a merge that was asked for: one that conflicts is planned beforehand.
func mergeBase(ctx context.Context, scope job.Scope, task record.Task, tree string) (record.Task, string, error) {
	if task.Target.Name == "" {
		return task, "", errors.New("the bot cannot push to the pull request's head")
	}
	heads, err := scope.Heads(ctx, task.Base)
	if err != nil {
		return task, "", err
	}
	if heads[task.Base] == task.MergeBase {
		return task, "", errUpToDate
	}
	whole, err := scope.Git.Compare(ctx, task.MergeBase, tree)
	if err != nil {
		return task, "", err
	}
	merged, conflicts, err := scope.Git.Rebase(ctx, whole, heads[task.Base])
	if err == nil && len(conflicts) > 0 {
		const remedy = "it conflicts in %s, which takes a run of its own: the maintainer can comment %s for that"
		err = fmt.Errorf(remedy, strings.Join(conflicts, ", "), scope.Settings.Command)
	}
	task.Updating, task.Merged = true, []string{heads[task.Base]}
	return task, merged.Tree, err
}

// withBase merges the base into finished work, and proves the result.
func withBase(ctx context.Context, scope job.Scope, work publish.Work) (publish.Work, error) {
	task, tree, err := mergeBase(ctx, scope, work.Task, work.Tree)
	if err != nil {
		return work, err
	}
	work.Task, work.Result = task, work.WithFiles(attempt.Files{Tree: tree, Omitted: work.Omitted})
	work.Proof, err = work.Attempt.Prove(ctx, task, work.Result)
	return work, err
}

// unresolved lists the files of a tree that still hold the markers of the task's merge.
func unresolved(ctx context.Context, repo *git.Repository, task record.Task, tree string) ([]string, error) {
	if !task.Updating {
		return nil, nil
	}
	merge, err := repo.Merge(ctx, task.Parent, task.Merged[0])
	if err != nil {
		return nil, err
	}
	return repo.Unresolved(merge, tree)
}
