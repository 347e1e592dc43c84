package resolver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/state"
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
	if err := r.prove(ctx, done); err != nil {
		return "", err
	}
	if done.proof.Verdict == proof.Failing && !wasFailing {
		return "the tests fail with both changes", nil
	}
	return "", nil
}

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
func (r *run) spareBranch() Branch { return Branch{Name: issueBranch(r.Trigger.Number) + "-" + r.ID} }

// dropAside deletes unfinished work that has now been delivered.
func (r *run) dropAside(ctx context.Context) {
	if aside := r.task.Aside; r.task.hasPullRequest() && r.isUnfinished(aside.Head) {
		if err := r.writer.DeleteBranch(ctx, aside.Name, aside.Head); err != nil {
			r.notice("%s is no longer needed, but could not be deleted.", code(aside.Name))
		}
	}
}

func (r *run) parents() []string { return slices.Concat([]string{r.task.Parent}, r.task.Merged) }

// push makes the same commit whenever it is repeated, also in a resumed run.
func (r *run) push(ctx context.Context, branch Branch, tree, message string, parents []string) error {
	if branch.Name == r.Trigger.DefaultBranch {
		return errors.New("the bot never pushes to the default branch")
	}
	if r.pushed = parents[0]; len(parents) == 1 && tree == r.tree(r.pushed) {
		return r.writer.Push(ctx, r.pushed, branch.Name, branch.Head)
	}
	commit, err := r.git.WriteCommit(checkout.Commit{
		Tree: tree, Parents: parents, Message: message + "\n", Time: r.Log.Since(0)[0].Time,
		Author: checkout.Person{Name: r.identity.Name, Email: r.identity.Email},
	})
	if err == nil {
		r.pushed, err = r.pushNew(ctx, commit, branch)
	}
	return err
}

func (r *run) pushFailed(outcome Outcome, err error) (Outcome, error) {
	r.noticePatch()
	err = withRemedy(err)
	outcome.Kind, outcome.Reason = report.Failed, strings.TrimPrefix(outcome.Reason+"; the push failed: "+err.Error(), "; ")
	return outcome, err
}

// withRemedy adds to a refused push what the maintainer can do about it.
func withRemedy(err error) error {
	refused, ok := errors.AsType[*checkout.RefusedError](err)
	if !ok {
		return err
	}
	remedy := map[checkout.Refusal]string{
		checkout.RefusedPermission: "the token cannot push: give it the permission contents: write",
		checkout.RefusedWorkflows:  "the token may not change workflows: use an App or a token with that permission",
		checkout.RefusedProtection: "a rule protects the branch: let the bot push to it",
		checkout.RefusedSignature:  "commits must be signed, which takes an App or the Actions token",
	}[refused.Cause]
	if remedy == "" {
		return err
	}
	return fmt.Errorf("%s (%w)", remedy, err)
}

func (r *run) noticePatch() { r.notice("%s", r.patchPlace()) }

func (r *run) patchPlace() string {
	where := "on the machine that ran the bot"
	if r.LogURL != "" {
		where = fmt.Sprintf("and with [the run](%s)", r.LogURL)
	}
	return fmt.Sprintf("The change and the log are kept in %s of the state folder, %s.", code(state.RunPath(r.ID)), where)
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
