package address

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/job/pull"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/threads"
)

const maxNamed = 3

// delivery is what became of the change.
type delivery struct {
	record.Outcome
	// fix is the sentence that tells a thread where its fix is. It is empty if there is none.
	fix string
	// head is the commit that was pushed to the pull request, if one was.
	head string
	// complete says that the pull request has the fix, which is not so of one that is only offered.
	complete bool
}

// Deliver answers the threads only once the change, if there is one, can be
// seen. Until then they stay open for the next run.
func (j Job) Deliver(ctx context.Context, scope job.Scope, work publish.Work) (record.Outcome, error) {
	var finish threadsFinish
	if err := pull.Decode(work, &finish); err != nil {
		return record.Outcome{}, err
	}
	if ended, err := scope.Publisher.SaveIfEnded(ctx, work); ended != nil {
		return *ended, err
	}
	finish.Repair = finish.Repair || j.isOnlyForCI(ctx, work.Task)
	change, err := j.deliverChange(ctx, scope, work, finish.Requests)
	if err != nil || change.Kind != record.Updated && change.Kind != record.Answered {
		return change.Outcome, err
	}
	outcome, err := j.Apply(ctx, scope, finish.Edit, change.Outcome)
	if err == nil {
		outcome, err = j.answer(ctx, scope, work, finish.Threads, change.edited(finish.Edit, outcome))
	}
	if interrupt.HandedOver(ctx, err) {
		return outcome, err
	}
	// This runs the tests once more, which the threads need not wait for.
	described := j.Describe(ctx, scope, work, change.head)
	return outcome, cmp.Or(described, err)
}

// isOnlyForCI knows a repair without the model's word for it: nothing else is
// asked of another bot's red pull request, such as an update of a dependency.
func (j Job) isOnlyForCI(ctx context.Context, task record.Task) bool {
	nothingElse := j.Asked.Instruction == "" && len(task.Threads) == 0 && !task.Updating
	return j.IsOtherBots() && nothingElse && j.IsRed(ctx, task)
}

// edited returns the delivery once the edit, if there is one, has been made.
func (d delivery) edited(edit pull.Edit, outcome record.Outcome) delivery {
	d.Outcome = outcome
	switch parts := edit.Parts(); {
	case parts == "":
	case d.fix == "":
		d.fix, d.complete = fmt.Sprintf("**Fixed** in %s.", parts), true
	default:
		d.fix += fmt.Sprintf(" This run also changed %s.", parts)
	}
	return d
}

func (j Job) deliverChange(ctx context.Context, scope job.Scope, work publish.Work, asked Requests) (delivery, error) {
	if asked.MergeBase && !work.Task.Updating {
		var err error
		work, err = withBase(ctx, scope, work)
		if err != nil && !errors.Is(err, errUpToDate) {
			stopped := record.Outcome{Kind: record.Stopped, Reason: "the base was not merged: " + err.Error()}
			outcome, err := scope.Publisher.SaveUnfinished(ctx, work, stopped)
			return delivery{Outcome: outcome}, err
		}
	}
	task := work.Task
	if work.Proof == nil {
		if len(work.HeldBack()) > 0 && len(threads.Required(task.Threads)) > 0 && work.Arguments != nil {
			// The model was told so, and has declined what it could not do.
			return delivery{Outcome: record.Outcome{Kind: record.Answered, Message: work.Summary}}, nil
		}
		return delivery{Outcome: work.Unchanged()}, nil
	}
	conflicted, err := unresolved(ctx, scope.Git, task, work.Tree)
	switch {
	case err != nil:
		return delivery{}, err
	case len(conflicted) > 0:
		reason := "conflict markers are left in " + strings.Join(conflicted, ", ")
		outcome, err := scope.Publisher.SaveUnfinished(ctx, work, record.Outcome{Kind: record.Stopped, Reason: reason})
		return delivery{Outcome: outcome}, err
	case asked.Repair:
		if held, err := j.SaveIfUnmended(ctx, scope, work); held != nil {
			return delivery{Outcome: *held}, err
		}
	}
	change, err := j.publish(ctx, scope, work)
	if err != nil || change.fix == "" {
		return change, err
	}
	if task.Updating {
		change.Outcome = change.Adding(fmt.Sprintf("the branch now has all of %s", record.Code(j.Base)))
	}
	if asked.Repair {
		change.Outcome = pull.AsRepair(change.Outcome, work)
	}
	if remaining := pull.StillFailing(work.Proof.Report); len(remaining) > 0 {
		record.Tellf(scope.Log, "This failed before the change, and still fails: %s.", markdown.Names(remaining, maxNamed))
	}
	return change, nil
}

// publish pushes a change, or offers one that cannot be pushed.
func (j Job) publish(ctx context.Context, scope job.Scope, work publish.Work) (delivery, error) {
	task := work.Task
	switch {
	case j.Fork:
		return j.offer(ctx, scope, work, "a fork")
	case task.Target.Name == "":
		return j.offer(ctx, scope, work, "the default branch")
	}
	pushed, err := j.Push(ctx, scope, work, j.message(scope, work))
	if git.RefusalOf(err) == git.RefusedProtection && !task.Updating {
		return j.offer(ctx, scope, pushed.Work, "a protected branch")
	}
	if pushed.Kind != record.Updated {
		return delivery{Outcome: pushed.Outcome}, err
	}
	return delivery{pushed.Outcome, fmt.Sprintf("**Fixed** in %s.", pushed.Commit), pushed.Commit, true}, err
}

func (j Job) message(scope job.Scope, work publish.Work) string {
	subject := work.Subject(fmt.Sprintf("Address the review of #%d", j.Number))
	if work.Task.Updating {
		subject = j.mergeSubject()
	}
	return scope.Publisher.Message(work, subject, "")
}

func (j Job) mergeSubject() string {
	return markdown.Title(fmt.Sprintf("Merge %s into %s", j.Base, j.Head), markdown.Options{})
}
