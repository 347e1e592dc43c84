package attempt

import (
	"context"
	"errors"
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// Prove tests a result again, after publishing has altered it or its task.
func (a *Attempt) Prove(ctx context.Context, task record.Task, result Result) (*record.Proof, error) {
	return a.proveLater(ctx, task.Before, func(ctx context.Context) (*record.Proof, error) {
		return a.prove(ctx, task, result)
	})
}

// ProvePull tests all that a pull request changes, of which the run's change is only the last part.
func (a *Attempt) ProvePull(ctx context.Context, base, tree, testCommand string) (*record.Proof, error) {
	return a.proveLater(ctx, base, func(ctx context.Context) (*record.Proof, error) {
		evidence, err := a.test(ctx, base, tree, testCommand)
		if err != nil {
			return nil, err
		}
		return &evidence, record.Append(a.options.Log, record.PullProof(evidence))
	})
}

// proveLater is for a proof during publishing, against a commit that may be new.
// A cancel of Run's context ends it, for the work must then be saved within seconds.
func (a *Attempt) proveLater(
	ctx context.Context, before string, prove func(context.Context) (*record.Proof, error),
) (*record.Proof, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(a.cancelled, cancel)
	defer stop()
	if err := a.options.Git.ExtendHistory(ctx, before); err != nil && ctx.Err() == nil {
		record.Tellf(a.options.Log, "The history of commit %s is missing: %s", before, record.Plain(err.Error()))
	}
	evidence, err := prove(ctx)
	if err != nil && a.cancelled.Err() != nil {
		return nil, errors.New(interrupt.Reason(a.cancelled))
	}
	return evidence, err
}

func (a *Attempt) prove(ctx context.Context, task record.Task, result Result) (*record.Proof, error) {
	o := a.options
	evidence, err := a.test(ctx, task.Before, result.Tree, result.TestCommand)
	if err != nil {
		return nil, err
	}
	if task.Updating {
		evidence.Flags, err = ownFlags(context.WithoutCancel(ctx), o.Git, task, result.Tree, evidence.Flags)
		if err != nil {
			return nil, err
		}
	}
	return &evidence, record.Append(o.Log, evidence)
}

func (a *Attempt) test(ctx context.Context, before, tree, testCommand string) (record.Proof, error) {
	o := a.options
	if err := record.Append(o.Log, record.Proving); err != nil {
		return record.Proof{}, err
	}
	ctx, cancel := context.WithDeadline(ctx, o.proofEnd())
	defer cancel()
	evidence, err := o.Site.Prove(ctx, before, tree, testCommand)
	return record.Proof{Report: evidence, Before: before, Tree: tree}, err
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
