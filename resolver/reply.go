package resolver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/threads"
)

// deliver answers the threads only once the change, if there is one, can be
// seen. Until then they stay open for the next run.
func (j *addressJob) deliver(ctx context.Context, r *run, done *result) (Outcome, error) {
	outcome, fix, err := j.deliverChange(ctx, r, done)
	if err != nil || outcome.Kind != report.Updated && outcome.Kind != report.Answered {
		return outcome, err
	}
	var finish threadsFinish
	if done.raw != nil {
		if err := json.Unmarshal(done.raw, &finish); err != nil {
			return outcome, err
		}
	}
	// The model may have undone its change after its last finish.
	answers := slices.DeleteFunc(finish.Threads, func(answer threads.Answer) bool { return answer.Status == threads.Fixed && fix == "" })
	if err := j.reply(ctx, r, answers, fix, outcome.Kind == report.Updated); err != nil {
		outcome.Kind, outcome.Reason = report.Failed, "not every thread got its reply: "+err.Error()
		return outcome, err
	}
	if open := len(r.task.Threads) - len(answers); open > 0 {
		outcome.Kind, outcome.Reason = report.Stopped, fmt.Sprintf("the model left %d of the threads without an answer", open)
		return outcome, nil
	}
	if len(answers) > 0 {
		outcome.Reason = strings.TrimPrefix(outcome.Reason+". Threads: "+threads.Tally(answers), ". ")
	}
	if r.DryRun {
		for _, answer := range answers {
			outcome.Message += fmt.Sprintf("\n\nThread %d: %s", answer.ID, answer.Text(fix))
		}
	}
	r.marker.Heard = r.task.Heard
	return j.onPull(outcome), nil
}

// deliverChange also returns the sentence that tells a thread where its fix is.
func (j *addressJob) deliverChange(ctx context.Context, r *run, done *result) (outcome Outcome, fix string, err error) {
	if done.proof == nil {
		if done.heldBack && len(r.task.Threads) > 0 && done.raw != nil {
			// The model was told so, and has declined what it could not do.
			return Outcome{Kind: report.Answered, Message: done.Summary}, "", nil
		}
		return r.answer(done), "", nil
	}
	if unresolved, err := j.unresolved(r, done.tree); err != nil {
		return Outcome{}, "", err
	} else if len(unresolved) > 0 {
		outcome, err = r.setAside(ctx, done, Outcome{Kind: report.Stopped, Reason: "conflict markers are left in " + strings.Join(unresolved, ", ")})
		return outcome, "", err
	}
	if r.task.Target.Name == "" {
		return j.offer(ctx, r, done, map[bool]string{true: "a fork", false: "the default branch"}[j.pull.Fork])
	}
	outcome, err = j.pushToPull(ctx, r, done, j.message(r, done))
	if refused, ok := errors.AsType[*checkout.RefusedError](err); ok && refused.Cause == checkout.RefusedProtection && !r.task.Updating {
		return j.offer(ctx, r, done, "a protected branch")
	}
	return outcome, fmt.Sprintf("**Fixed** in %s.", r.pushed), err
}

func (j *addressJob) message(r *run, done *result) string {
	if r.task.Updating {
		subject := markdown.Title(fmt.Sprintf("Merge %s into %s", r.task.Base, j.pull.Head), markdown.Options{})
		return strings.TrimSpace(subject + "\n\n" + r.title(done, ""))
	}
	return r.title(done, fmt.Sprintf("Address the review of #%d", j.pull.Number))
}

// reply goes on past a thread that cannot be answered, and returns the first error.
func (j *addressJob) reply(ctx context.Context, r *run, answers []threads.Answer, fix string, pushed bool) (failure error) {
	for _, answer := range answers {
		i := slices.IndexFunc(r.task.Threads, func(ask threads.Ask) bool { return ask.Thread == answer.ID })
		if i < 0 {
			continue
		}
		ask := r.task.Threads[i]
		thread := github.Thread{ID: ask.Thread, NodeID: ask.NodeID}
		err := r.writer.Reply(ctx, j.pull.Number, thread, ask.Marker(), answer.Text(fix))
		if err == nil && pushed && answer.Status == threads.Fixed {
			if err = r.writer.Resolve(ctx, thread); err != nil && !handedOver(ctx, err) {
				r.notice("A thread could not be resolved: %s", plain(err.Error()))
				continue
			}
		}
		if handedOver(ctx, err) {
			return ErrHandedOver
		}
		if github.Passing(err) {
			return err // it has been waited for long enough
		}
		if !errors.Is(err, github.ErrNotFound) { // a thread that was deleted needs no answer
			failure = cmp.Or(failure, err)
		}
	}
	return failure
}
