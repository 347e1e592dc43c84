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
	if !r.job.pushes() || done.tree == r.tree(r.task.Parent) {
		return outcome, nil
	}
	aside := r.task.Aside
	if aside.Name == "" {
		r.noticePatch()
		return outcome, nil
	}
	parents := r.parents()
	if aside.Head != "" && aside.Name != r.task.Target.Name && !r.isUnfinished(aside.Head) {
		parents = append(parents, aside.Head)
	}
	subject := "Unfinished work"
	if r.task.Updating {
		subject = unfinishedMerge
	}
	message := fmt.Sprintf("%s on #%d [skip ci]\n\n%s", subject, r.Trigger.Number, unfinishedTrailer(done.tree))
	err := r.push(ctx, aside, done.tree, message, parents)
	if _, raced := errors.AsType[*checkout.MovedError](err); raced {
		aside = r.spareBranch()
		err = r.push(ctx, aside, done.tree, message, parents)
	}
	if err != nil {
		return r.pushFailed(outcome, err)
	}
	return r.onBranch(outcome, aside.Name), nil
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
