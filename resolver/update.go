package resolver

import (
	"context"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/proof"
)

// unfinishedMerge begins the message of unfinished work that may still hold
// conflict markers. Only the same merge can go on from it.
const unfinishedMerge = "Unfinished merge"

// planUpdate has the run merge the base into a head that conflicts with it.
func (j *addressJob) planUpdate(ctx context.Context, r *run, base string) error {
	task := &r.task
	merge, err := r.git.Merge(ctx, task.Parent, base)
	if err != nil || len(merge.Conflicts) == 0 {
		return err
	}
	protected, err := security.NewPathMatcher(r.config.Rules().ProtectedPaths)
	if err != nil {
		return err
	}
	const conflicts = "The pull request conflicts with %s, which was not merged: "
	switch i := slices.IndexFunc(merge.Conflicts, protected.Match); {
	case task.Target.Name == "":
		r.notice(conflicts+"the bot cannot push to its head.", code(task.Base))
		return nil
	case i >= 0:
		r.notice(conflicts+"the bot may not change %s.", code(task.Base), code(merge.Conflicts[i]))
		return nil
	case task.Start != task.Parent:
		r.notice(conflicts+"the unfinished work comes first. Ask again for the merge.", code(task.Base))
		return nil
	}
	j.merge, task.Updating, task.Start, task.Merged = merge, true, merge.Tree, []string{base}
	return j.continueMerge(ctx, r)
}

// continueMerge takes up the merge that an earlier run left unfinished on this head.
func (j *addressJob) continueMerge(ctx context.Context, r *run) error {
	task := &r.task
	if !r.isUnfinishedMerge(task.Aside.Head) {
		return nil
	}
	earlier, err := r.git.Commit(task.Aside.Head)
	if err != nil || earlier.Parents[0] != task.Parent {
		return err
	}
	task.Start, task.Merged = task.Aside.Head, earlier.Parents[1:2]
	return j.resume(ctx, r)
}

func (r *run) isUnfinishedMerge(id string) bool {
	commit, err := r.git.Commit(id)
	return err == nil && len(commit.Parents) > 1 &&
		strings.Contains(strings.ToLower(commit.Message), strings.ToLower(unfinishedMerge)+" on #")
}

// unresolved lists the files of a tree that still hold the merge's conflict markers.
func (j *addressJob) unresolved(r *run, tree string) ([]string, error) {
	if !r.task.Updating {
		return nil, nil
	}
	return r.git.Unresolved(j.merge, tree)
}

// ownFlags drops the warnings about files that are as git's own merge has them.
func (r *run) ownFlags(ctx context.Context, flags []proof.Flag, tree string) ([]proof.Flag, error) {
	merge, err := r.git.Merge(ctx, r.task.Parent, r.task.Merged[0])
	if err != nil {
		return nil, err
	}
	own, err := r.git.Compare(ctx, merge.Tree, tree)
	return slices.DeleteFunc(flags, func(flag proof.Flag) bool {
		return flag.Path != "" && !slices.ContainsFunc(own.Files, func(file checkout.FileChange) bool { return slices.Contains(file.Paths(), flag.Path) })
	}), err
}
