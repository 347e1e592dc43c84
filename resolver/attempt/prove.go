package attempt

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// Prove tests a result again, after publishing has altered it or its task. A
// cancel of Run's context ends it, for the work must then be saved within seconds.
func (a *Attempt) Prove(ctx context.Context, task record.Task, result Result) (*record.Proof, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(a.cancelled, cancel)
	defer stop()
	if err := a.options.Git.ExtendHistory(ctx, task.Before); err != nil {
		record.Tellf(a.options.Log, "The history of commit %s is missing: %s", task.Before, record.Plain(err.Error()))
	}
	evidence, err := a.prove(ctx, task, result)
	if err != nil && a.cancelled.Err() != nil {
		return nil, errors.New(interrupt.Reason(a.cancelled))
	}
	return evidence, err
}

// prove leaves a little of the run's time for publishing.
func (a *Attempt) prove(ctx context.Context, task record.Task, result Result) (*record.Proof, error) {
	o := a.options
	if err := record.Append(o.Log, record.Proving); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithDeadline(ctx, o.Deadline.Add(-min(o.Settings.Timeout/20, 30*time.Second)))
	defer cancel()
	evidence, err := o.Site.Prove(ctx, task.Before, result.Tree, result.TestCommand)
	if err != nil {
		return nil, err
	}
	if task.Updating {
		evidence.Flags, err = ownFlags(context.WithoutCancel(ctx), o.Git, task, result.Tree, evidence.Flags)
		if err != nil {
			return nil, err
		}
	}
	fact := record.Proof{Report: evidence, Before: task.Before, Tree: result.Tree}
	return &fact, record.Append(o.Log, fact)
}

// ownFlags drops the warnings about files that are as git's own merge has them.
func ownFlags(
	ctx context.Context, repo *git.Repository, task record.Task, tree string, flags []proof.Flag,
) ([]proof.Flag, error) {
	merge, err := repo.Merge(ctx, task.Parent, task.Merged[0])
	if err != nil {
		return nil, err
	}
	own, err := repo.Compare(ctx, merge.Tree, tree)
	paths := own.Paths()
	fromMerge := func(flag proof.Flag) bool { return flag.Path != "" && !slices.Contains(paths, flag.Path) }
	return slices.DeleteFunc(flags, fromMerge), err
}
