package resolver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/github"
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
	// A log that is full must not keep the work from being saved.
	if err := r.record(report.Publishing); handedOver(ctx, err) {
		return Outcome{}, ErrHandedOver
	}
	done.request = ctx
	ctx, cancel := outlast(ctx, r.config.Timeout+r.patience()+graceTime)
	defer cancel()
	r.marker.Note = r.note(done)
	switch {
	case done.stop != nil:
		outcome, err := r.setAside(ctx, done, *done.stop)
		return outcome, cmp.Or(err, done.cause)
	case done.Question != "":
		return r.setAside(ctx, done, Outcome{Kind: report.Asked, Message: done.Question})
	}
	closed, err := r.closedMeanwhile(ctx, done)
	switch {
	case err != nil:
		outcome, saving := r.setAside(ctx, done, Outcome{Kind: report.Failed, Reason: err.Error()})
		return outcome, errors.Join(err, saving)
	case closed != "" && r.job.pushes():
		return r.setAsideClosed(ctx, done, closed)
	case closed != "":
		r.notice("%s.", closed)
	}
	return r.job.deliver(ctx, r, done)
}

// closedMeanwhile says which issue or pull request is no longer open, or returns "".
func (r *run) closedMeanwhile(ctx context.Context, done *result) (string, error) {
	if r.DryRun || done.proof == nil && !r.Trigger.IsPullRequest {
		return "", nil
	}
	const closed = "#%d was %s during the run"
	if r.resumed && !r.task.hasPullRequest() { // it may have opened one before it was interrupted
		pull, err := patiently(ctx, r, func() (*github.PullSummary, error) { return r.client.LastPullRequest(ctx, r.task.Target.Name) })
		if err != nil {
			return "", err
		}
		if pull != nil && pull.State != github.Open && pull.Number != r.task.Previous && pull.HeadSHA != r.task.Target.Head &&
			pull.HeadSHA == r.listing[checkout.BranchRef(r.task.Target.Name)] {
			return fmt.Sprintf(closed, pull.Number, pull.State), nil
		}
	}
	number := cmp.Or(r.task.Pull, r.Trigger.Number)
	state, err := patiently(ctx, r, func() (github.State, error) { return r.client.State(ctx, number) })
	if err != nil || state == github.Open {
		return "", err
	}
	return fmt.Sprintf(closed, number, state), nil
}

func (r *run) setAsideClosed(ctx context.Context, done *result, closed string) (Outcome, error) {
	return r.setAside(ctx, done, Outcome{Kind: report.Stopped, Closed: true, Reason: closed + ", so nothing was delivered", Message: done.Summary})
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
		case checkout.RefusalOf(err) == checkout.RefusedWorkflows && attempt < maxPushAttempts:
			if changed, _ := r.avoidWorkflows(ctx, done); !changed { // the refusal is the error to report
				return r.pushFailed(ctx, done, Outcome{Proof: done.proof.Verdict}, err)
			}
			if err := r.proveAgain(ctx, done); err != nil {
				return r.setAside(ctx, done, Outcome{Kind: report.Stopped, Reason: err.Error()})
			} else if done.proof.Verdict == proof.Failing && r.task.hasPullRequest() {
				return r.setAsideFailing(ctx, done)
			}
			continue
		case !raced:
			return r.pushFailed(ctx, done, Outcome{Proof: done.proof.Verdict}, err)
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
