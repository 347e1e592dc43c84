package attempt

import (
	"cmp"
	"context"
	"fmt"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/budget"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

const maxProofRounds = 3

// Run holds the conversation to its end, sends a failed proof back into it, and
// returns the best result. Work that is cut short is a result too: the error
// means that there is none.
func (a *Attempt) Run(ctx context.Context) (Result, error) {
	a.cancelled = ctx
	defer noticeNotLoaded(a.options.Log)
	result, err := a.work(ctx)
	switch {
	case interrupt.HandedOver(ctx, err):
		return Result{}, interrupt.ErrHandedOver
	case err != nil && !result.Collected():
		return Result{}, err
	case err != nil:
		return result.stopped(ctx, event.StatusChange{}, err), nil
	}
	return result, nil
}

func (a *Attempt) work(ctx context.Context) (Result, error) {
	if _, decided := lastSinceSteered[fellBack](a.options.Log); decided {
		return a.fallBack(ctx)
	}
	result, message, err := a.round(ctx, Result{}, event.Message{})
	for err == nil && message.Text != "" {
		result, message, err = a.round(ctx, result, message)
	}
	// Whoever cancels a run wants nothing delivered.
	if ctx.Err() != nil || interrupt.HandedOver(ctx, err) {
		return result, err
	}
	return a.best(ctx, result, err)
}

// round gives the agent the message, if there is one, runs it until it stops,
// looks at its files and proves them. It returns a message if it should go on.
func (a *Attempt) round(ctx context.Context, earlier Result, message event.Message) (Result, event.Message, error) {
	var none event.Message
	o := a.options
	state, failure := a.converse(ctx, message)
	if interrupt.HandedOver(ctx, failure) {
		return earlier, none, interrupt.ErrHandedOver
	}
	if state.Status == event.Finished && state.Result == nil && sent(o.Log, causeFinish) == 0 {
		return earlier, event.Message{Cause: causeFinish, Text: prompts.Render("task/finish", nil)}, nil
	}
	result, err := a.collect(ctx, earlier)
	if err != nil {
		return result, none, cmp.Or(failure, err)
	}
	if state.Status != event.Finished {
		return result.stopped(ctx, state.StatusChange, failure), none, nil
	}
	result, err = result.withAnswer(state)
	result.Proof = nil
	if err != nil || !deliverable(result, o.Task, o.Git.TreeOf(o.Task.Before), o.Git.TreeOf(o.Task.Parent)) {
		return result, none, err
	}
	if result.Proof, err = a.prove(ctx, o.Task, result); err != nil {
		return result, none, err
	}
	message = feedback(result, sent(o.Log, causeProof))
	if message.Text != "" && result.Verdict() != proof.Failing {
		err = a.keep(ctx, result)
	}
	return result, message, err
}

func (a *Attempt) converse(ctx context.Context, message event.Message) (agentcore.State, error) {
	if message.Text != "" {
		if err := a.conversation.SendContext(ctx, message); err != nil {
			return agentcore.State{}, err
		}
	}
	if a.conversation.State().Status != event.Finished {
		if _, err := a.steering.send(ctx); err != nil {
			return agentcore.State{}, err
		}
	}
	if err := record.Append(a.options.Log, record.Working); err != nil {
		return agentcore.State{}, err
	}
	timeout := a.options.Settings.Timeout
	late := &budget.Exhausted{
		Limit:  budget.Timeout,
		Detail: fmt.Sprintf("too little of the limit of %s is left to go on and still run the tests", timeout),
	}
	ctx, cancel := context.WithDeadlineCause(ctx, a.options.conversationEnd(), late)
	defer cancel()
	return a.conversation.Run(ctx)
}

// deliverable says whether there is a change to prove: a new one, or one that
// an earlier run pushed and that has no pull request or gets a new test.
// before and parent are the trees of the task's commits.
func deliverable(result Result, task record.Task, before, parent string) bool {
	switch {
	case result.Question != "" || !result.Collected():
		return false
	case task.Updating:
		return true
	case result.Tree == before:
		return false
	}
	return result.Tree != parent || result.TestCommand != "" || !task.HasPull()
}

// feedback is empty for a change that passes and claims no more, and after one
// attempt to turn a passing change into a proven one.
func feedback(result Result, sentBefore int) event.Message {
	failing := result.Verdict() == proof.Failing
	worthwhile := failing || result.TestCommand != "" && sentBefore == 0
	if result.Proof.Feedback() == nil || !worthwhile || sentBefore >= maxProofRounds-1 {
		return event.Message{}
	}
	text := prompts.Render("task/proof", result.Proof)
	if failing && len(result.Omitted) > 0 {
		text += "\n\n" + describeLeftOut(result.Omitted)
	}
	return event.Message{Cause: causeProof, Text: text}
}
