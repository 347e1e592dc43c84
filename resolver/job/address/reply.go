package address

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/threads"
)

func (j Job) answer(
	ctx context.Context, scope job.Scope, work publish.Work, answers []threads.Answer, change delivery,
) (record.Outcome, error) {
	outcome := change.Outcome
	// The model may have undone its change after its last finish.
	answers = slices.DeleteFunc(answers, func(answer threads.Answer) bool {
		return answer.Status == threads.Fixed && change.fix == ""
	})
	if err := j.reply(ctx, scope, work.Task.Threads, answers, change); err != nil {
		outcome.Kind, outcome.Reason = record.Failed, "not every thread got its reply: "+err.Error()
		return outcome, err
	}
	if faults := threads.Check(work.Task.Threads, answers, true); faults != nil && len(faults.Missing) > 0 {
		outcome.Kind = record.Stopped
		outcome.Reason = fmt.Sprintf("the model left %d of the threads without an answer", len(faults.Missing))
		return outcome, nil
	}
	if len(answers) > 0 {
		outcome = outcome.Adding("Threads: " + threads.Tally(answers))
	}
	repeats := func(answer threads.Answer) bool { return answer.Reply == outcome.Message }
	if slices.ContainsFunc(answers, repeats) {
		outcome.Message = ""
	}
	if j.Request.DryRun {
		for _, answer := range answers {
			outcome.Message += fmt.Sprintf("\n\nThread %d: %s", answer.ID, answer.Text(change.fix))
		}
	}
	return j.Named(outcome), nil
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
	if err != nil || !change.complete || answer.Status != threads.Fixed {
		return err
	}
	err = writer.Do(ctx, func(client *github.Client) error { return client.Resolve(ctx, thread) })
	if err != nil && !interrupt.HandedOver(ctx, err) {
		record.Tellf(scope.Log, "A thread could not be resolved: %s", record.Plain(err.Error()))
		return nil
	}
	return err
}
