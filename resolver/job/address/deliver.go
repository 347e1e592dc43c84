package address

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/threads"
)

// delivery is what became of the change.
type delivery struct {
	record.Outcome
	// fix is the sentence that tells a thread where its fix is. It is empty if there is none.
	fix string
	// head is the commit that was pushed to the pull request, if one was.
	head string
}

// Deliver answers the threads only once the change, if there is one, can be
// seen. Until then they stay open for the next run.
func (j Job) Deliver(ctx context.Context, scope job.Scope, work publish.Work) (record.Outcome, error) {
	if ended, err := scope.Publisher.SaveIfEnded(ctx, work); ended != nil {
		return *ended, err
	}
	change, err := j.deliverChange(ctx, scope, work)
	if err != nil || change.Kind != record.Updated && change.Kind != record.Answered {
		return change.Outcome, err
	}
	outcome, err := j.answer(ctx, scope, work, change)
	if interrupt.HandedOver(ctx, err) {
		return outcome, err
	}
	// This runs the tests once more, which the threads need not wait for.
	described := j.Describe(ctx, scope, work, change.head)
	return outcome, cmp.Or(described, err)
}

func (j Job) answer(ctx context.Context, scope job.Scope, work publish.Work, change delivery) (record.Outcome, error) {
	outcome := change.Outcome
	var finish threadsFinish
	if work.Arguments != nil {
		if err := json.Unmarshal(work.Arguments, &finish); err != nil {
			return outcome, err
		}
	}
	// The model may have undone its change after its last finish.
	answers := slices.DeleteFunc(finish.Threads, func(answer threads.Answer) bool {
		return answer.Status == threads.Fixed && change.fix == ""
	})
	if err := j.reply(ctx, scope, work.Task.Threads, answers, change); err != nil {
		outcome.Kind, outcome.Reason = record.Failed, "not every thread got its reply: "+err.Error()
		return outcome, err
	}
	if open := len(work.Task.Threads) - len(answers); open > 0 {
		outcome.Kind = record.Stopped
		outcome.Reason = fmt.Sprintf("the model left %d of the threads without an answer", open)
		return outcome, nil
	}
	if len(answers) > 0 {
		outcome.Reason = strings.TrimPrefix(outcome.Reason+". Threads: "+threads.Tally(answers), ". ")
	}
	if j.Request.DryRun {
		for _, answer := range answers {
			outcome.Message += fmt.Sprintf("\n\nThread %d: %s", answer.ID, answer.Text(change.fix))
		}
	}
	return j.Named(outcome), nil
}

func (j Job) deliverChange(ctx context.Context, scope job.Scope, work publish.Work) (delivery, error) {
	task := work.Task
	if work.Proof == nil {
		if len(work.HeldBack()) > 0 && len(task.Threads) > 0 && work.Arguments != nil {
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
	case j.Fork:
		return j.offer(ctx, scope, work, "a fork")
	case task.Target.Name == "":
		return j.offer(ctx, scope, work, "the default branch")
	}
	pushed, err := j.Push(ctx, scope, work, j.message(work))
	if git.RefusalOf(err) == git.RefusedProtection && !task.Updating {
		return j.offer(ctx, scope, pushed.Work, "a protected branch")
	}
	return delivery{pushed.Outcome, fmt.Sprintf("**Fixed** in %s.", pushed.Commit), pushed.Commit}, err
}

func (j Job) message(work publish.Work) string {
	if work.Task.Updating {
		return strings.TrimSpace(j.mergeSubject() + "\n\n" + work.Subject(""))
	}
	return work.Subject(fmt.Sprintf("Address the review of #%d", j.Number))
}

func (j Job) mergeSubject() string {
	return markdown.Title(fmt.Sprintf("Merge %s into %s", j.Base, j.Head), markdown.Options{})
}

// reply goes on past a thread that cannot be answered, and returns the first error.
func (j Job) reply(
	ctx context.Context, scope job.Scope, asks []threads.Ask, answers []threads.Answer, change delivery,
) (failure error) {
	for _, answer := range answers {
		i := slices.IndexFunc(asks, func(ask threads.Ask) bool { return ask.Thread == answer.ID })
		if i < 0 {
			continue
		}
		err := j.replyTo(ctx, scope, asks[i], answer, change)
		switch {
		case interrupt.HandedOver(ctx, err):
			return interrupt.ErrHandedOver
		case publish.Passing(err):
			return err // it has been waited for long enough
		case !errors.Is(err, github.ErrNotFound): // a thread that was deleted needs no answer
			failure = cmp.Or(failure, err)
		}
	}
	return failure
}

func (j Job) replyTo(
	ctx context.Context, scope job.Scope, ask threads.Ask, answer threads.Answer, change delivery,
) error {
	writer, thread := scope.Publisher.Writer, github.Thread{ID: ask.Thread, NodeID: ask.NodeID}
	_, err := publish.Do(ctx, writer, func(client *github.Client) (github.Posted, error) {
		return client.Reply(ctx, j.Number, thread, ask.Marker(), answer.Text(change.fix))
	})
	if err != nil || change.Kind != record.Updated || answer.Status != threads.Fixed {
		return err
	}
	err = writer.Do(ctx, func(client *github.Client) error { return client.Resolve(ctx, thread) })
	if err != nil && !interrupt.HandedOver(ctx, err) {
		record.Tellf(scope.Log, "A thread could not be resolved: %s", record.Plain(err.Error()))
		return nil
	}
	return err
}
