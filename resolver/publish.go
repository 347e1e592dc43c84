package resolver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

const (
	maxPushAttempts = 3
	maxTitle        = 200
)

// publish delivers finished work and keeps the rest. Once begun, it goes on
// through a cancel.
func (r *run) publish(ctx context.Context, done *result) (Outcome, error) {
	if err := r.record(report.Publishing); err != nil {
		return Outcome{}, err
	}
	done.request = ctx
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.config.Timeout+graceTime)
	defer cancel()
	r.marker.Note = r.note(done)
	switch {
	case done.stop != nil:
		outcome, err := r.setAside(ctx, done, *done.stop)
		return outcome, cmp.Or(err, done.cause)
	case done.Question != "":
		return r.setAside(ctx, done, Outcome{Kind: report.Asked, Message: done.Question})
	}
	return r.job.deliver(ctx, r, done)
}

// answer is the outcome of finished work that changes nothing.
func (r *run) answer(done *result) Outcome {
	switch {
	case done.raw == nil:
		return Outcome{Kind: report.Failed, Reason: "the model stopped with no change and no answer"}
	case done.heldBack:
		return Outcome{Kind: report.Failed, Reason: "all of the change was held back", Message: done.Summary}
	}
	return Outcome{Kind: report.Answered, Message: done.Summary}
}

// pushProven pushes the proven tree to the target. If someone has pushed there
// meanwhile, the change goes on top and is proven again, or else is set aside.
// The outcome's Branch says which.
func (r *run) pushProven(ctx context.Context, done *result, message string) (Outcome, error) {
	for attempt := 1; ; attempt++ {
		err := r.push(ctx, r.task.Target, done.tree, message, r.parents())
		moved, raced := errors.AsType[*checkout.MovedError](err)
		switch {
		case err == nil:
			r.dropAside(ctx)
			return r.onBranch(Outcome{Kind: report.Pushed, Proof: done.proof.Verdict}, r.task.Target.Name), nil
		case !raced:
			return r.pushFailed(Outcome{Proof: done.proof.Verdict}, err)
		}
		obstacle := "it kept moving"
		if attempt < maxPushAttempts {
			if obstacle, err = r.moveOnto(ctx, done, moved.Head); err != nil {
				obstacle = err.Error()
			}
		}
		if obstacle != "" {
			if !r.task.hasPullRequest() {
				r.task.Aside = r.spareBranch()
			}
			reason := fmt.Sprintf("someone changed %s during the run, and %s", r.task.Target.Name, obstacle)
			return r.setAside(ctx, done, Outcome{Kind: report.Stopped, Reason: reason})
		}
	}
}

// moveOnto makes head the task's parent, or says what stands in the way.
func (r *run) moveOnto(ctx context.Context, done *result, head string) (obstacle string, err error) {
	if head == "" {
		return "it is gone", nil
	}
	change, err := r.git.Compare(ctx, cmp.Or(r.task.Target.Head, r.task.Parent), done.tree)
	if err != nil {
		return "", err
	}
	rebased, conflicts, err := r.git.Rebase(ctx, change, head)
	if err != nil || len(conflicts) > 0 {
		return "the changes conflict in " + text.Line(strings.Join(conflicts, ", "), maxTitle), err
	}
	if r.Trigger.IsPullRequest {
		r.task.Before = head
	}
	if !r.task.hasPullRequest() {
		r.task.Aside.Head = head
	}
	wasFailing := done.proof.Verdict == proof.Failing
	r.task.Parent, r.task.Target.Head, done.tree = head, head, rebased.Tree
	if err := r.proveAgain(ctx, done); err != nil {
		return "", err
	}
	if done.proof.Verdict == proof.Failing && !wasFailing {
		return "the tests fail with both changes", nil
	}
	return "", nil
}

func (r *run) onBranch(outcome Outcome, branch string) Outcome {
	outcome.Branch, outcome.CompareURL = branch, r.client.CompareURL(r.task.Base, branch)
	return outcome
}

// title is fit for a pull request and for a commit's subject.
func (r *run) title(done *result, otherwise string) string {
	return markdown.Title(cmp.Or(strings.TrimSpace(done.Title), otherwise), markdown.Options{})
}

// code and plain make untrusted text fit for a notice.
func code(untrusted string) string  { return markdown.Code(text.Line(untrusted, maxTitle)) }
func plain(untrusted string) string { return markdown.Inline(text.Line(untrusted, 3*maxTitle)) }
