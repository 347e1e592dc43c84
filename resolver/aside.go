package resolver

import (
	"context"
	"errors"
	"fmt"

	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

// setAside saves work that must not count as delivered, in a commit that CI
// skips and that later work replaces.
func (r *run) setAside(ctx context.Context, done *result, outcome Outcome) (Outcome, error) {
	if done.proof != nil {
		outcome.Proof = done.proof.Verdict
	}
	branch, err := r.pushAside(ctx, done)
	if err != nil {
		return r.pushFailed(ctx, done, outcome, err)
	} else if branch == "" {
		return outcome, nil
	}
	return r.onBranch(outcome, branch), nil
}

// pushAside returns the branch that has the work, or "" if there is no work or no branch.
func (r *run) pushAside(ctx context.Context, done *result) (branch string, err error) {
	if !r.job.pushes() || done.tree == r.tree(r.task.Parent) {
		return "", nil
	}
	aside := r.task.Aside
	if aside.Name == "" {
		r.noticePatch()
		return "", nil
	}
	for attempt := 1; ; attempt++ {
		parents := r.parents()
		if aside.Head != "" && aside.Name != r.task.Target.Name && !r.isUnfinished(aside.Head) {
			parents = append(parents, aside.Head)
		}
		err := r.push(ctx, aside, done.tree, r.unfinishedMessage(done.tree), parents)
		_, again := errors.AsType[*checkout.MovedError](err)
		if again {
			aside = r.spareBranch()
		} else if checkout.RefusalOf(err) == checkout.RefusedWorkflows {
			again, _ = r.avoidWorkflows(ctx, done) // the refusal is the error to report
		}
		if !again || attempt == maxPushAttempts {
			return aside.Name, err
		}
	}
}

const skipCI = "[skip ci]"

func (r *run) unfinishedMessage(tree string) string {
	subject := "Unfinished work"
	if r.task.Updating {
		subject = unfinishedMerge
	}
	return fmt.Sprintf("%s on #%d %s\n\n%s", subject, r.Trigger.Number, skipCI, unfinishedTrailer(tree))
}

// setAsideFailing keeps a change that fails its tests off the pull request.
func (r *run) setAsideFailing(ctx context.Context, done *result) (Outcome, error) {
	outcome, err := r.setAside(ctx, done, Outcome{Kind: report.Pushed, Reason: "the change fails its tests, so the pull request was left as it is"})
	if outcome.Branch == "" {
		outcome.Kind = report.Failed
	}
	return outcome, err
}

// spareBranch is one that nobody else can be using.
func (r *run) spareBranch() Branch {
	return Branch{Name: r.names().issue(r.Trigger.Number, 1) + "-" + r.ID}
}

// dropAside deletes unfinished work that has now been delivered.
func (r *run) dropAside(ctx context.Context) {
	if aside := r.task.Aside; r.task.hasPullRequest() && r.isUnfinished(aside.Head) {
		if err := r.writer.DeleteBranch(ctx, aside.Name, aside.Head); err != nil {
			r.notice("%s is no longer needed, but could not be deleted.", code(aside.Name))
		}
	}
}
