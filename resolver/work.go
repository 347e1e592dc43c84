package resolver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/budget"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

const maxProofRounds = 3

// The causes of the pipeline's messages to the model.
const (
	causeSetup   = "set-up"
	causeFinish  = "finish"
	causeProof   = "proof"
	causeUnsaved = "unsaved"
)

// result is what the work came to.
type result struct {
	fixFinish
	// raw holds the finish call's arguments. It is nil if the model only talked.
	raw json.RawMessage
	// tree holds the agent's files, less those that were held back.
	tree     string
	heldBack bool
	// leftOut is all that tree lacks, whether or not it was held back.
	leftOut []checkout.Omission
	// proof is about tree. It is nil if there is no change to deliver.
	proof *report.Proof
	// stop is set if the work was cut short, and cause if that was a failure.
	stop  *Outcome
	cause error
	// request is the context of the request, whose end publishing outlives.
	request context.Context
}

// work holds the conversation, and sends a failed proof back into it.
func (r *run) work(ctx context.Context) (*result, error) {
	conversation, err := r.converse(ctx)
	if err != nil {
		return nil, err
	}
	r.hangUp = sync.OnceValue(conversation.Close)
	var feedback event.Message
	for done := (&result{}); ; {
		feedback, err = r.round(ctx, conversation, feedback, done)
		if handedOver(ctx, err) {
			return nil, ErrHandedOver
		}
		if err != nil && done.tree == "" {
			return nil, err
		} else if err != nil {
			done.stop, done.cause = stopFor(ctx, event.StatusChange{Status: event.Error, Detail: err.Error()}, err)
		}
		if err != nil || feedback.Text == "" {
			return done, nil
		}
	}
}

// round gives the agent the message, if there is one, runs it until it stops,
// looks at its files and proves them. It returns a message if it should go on.
func (r *run) round(ctx context.Context, conversation *agentcore.Conversation, message event.Message, done *result) (feedback event.Message, err error) {
	state, failure := r.runAgent(ctx, conversation, message)
	if handedOver(ctx, failure) {
		return feedback, ErrHandedOver
	}
	if state.Status == event.Finished && state.Result == nil && r.sent(causeFinish) == 0 {
		return event.Message{Cause: causeFinish, Text: prompts.Render("task/finish", nil)}, nil
	}
	if err := r.collect(ctx, done); err != nil {
		return feedback, cmp.Or(failure, err)
	}
	if state.Status != event.Finished {
		// What was good enough before the agent tried to do better still is.
		if done.proof == nil || done.proof.Verdict == proof.Failing || ctx.Err() != nil {
			done.stop, done.cause = stopFor(ctx, state.StatusChange, failure)
		}
		return feedback, nil
	}
	if err := done.take(state); err != nil || !r.deliverable(done) {
		done.proof = nil
		return feedback, err
	}
	if err := r.prove(ctx, done); err != nil {
		return feedback, err
	}
	if problem := done.proof.Feedback(); problem != nil && r.sent(causeProof) < maxProofRounds-1 && r.worthAnotherRound(done) {
		feedback = event.Message{Cause: causeProof, Text: prompts.Render("task/proof", done.proof)}
		if done.proof.Verdict == proof.Failing && len(done.leftOut) > 0 {
			feedback.Text += "\n\n" + describeLeftOut(done.leftOut)
		}
	}
	return feedback, nil
}

func (d *result) take(state agentcore.State) error {
	if state.Result == nil {
		// A reply that is only talk does not replace an earlier finish.
		d.Summary = cmp.Or(d.Summary, state.Answer)
		return nil
	}
	d.fixFinish, d.raw = fixFinish{}, state.Result
	return json.Unmarshal(state.Result, &d.fixFinish)
}

// worthAnotherRound is false for a change that passes and claims no more, and
// after one attempt to turn a passing change into a proven one.
func (r *run) worthAnotherRound(done *result) bool {
	return done.proof.Verdict == proof.Failing || done.TestCommand != "" && r.sent(causeProof) == 0
}

// deliverable says whether there is a change to prove: a new one, or one that
// an earlier run pushed and that has no pull request or gets a new test.
func (r *run) deliverable(done *result) bool {
	if done.Question != "" || !r.job.pushes() || done.tree == r.tree(r.task.Before) && !r.task.Updating {
		return false
	}
	return r.task.Updating || done.tree != r.tree(r.task.Parent) || done.TestCommand != "" || !r.task.hasPullRequest()
}

// runAgent keeps a quarter of the time, ten minutes at most, for the proof.
func (r *run) runAgent(ctx context.Context, conversation *agentcore.Conversation, message event.Message) (agentcore.State, error) {
	if message.Text != "" {
		if err := conversation.SendContext(ctx, message); err != nil {
			return agentcore.State{}, err
		}
	}
	if err := r.record(report.Working); err != nil {
		return agentcore.State{}, err
	}
	timeout := r.config.Timeout
	ctx, cancel := context.WithDeadlineCause(ctx, r.began.Add(timeout-min(timeout/4, 10*time.Minute)),
		&budget.Exhausted{Limit: budget.Timeout, Detail: fmt.Sprintf("too little of the limit of %s is left to go on and still run the tests", timeout)})
	defer cancel()
	return conversation.Run(ctx)
}

// sent counts the pipeline's messages in the log, so that a resumed run agrees.
func (r *run) sent(cause string) (count int) {
	for _, e := range r.Log.Since(0) {
		if message, ok := e.Payload.(event.Message); ok && message.Cause == cause {
			count++
		}
	}
	return count
}

// stopFor says why work was cut short. Only what the maintainer must mend first is a failure.
func stopFor(ctx context.Context, status event.StatusChange, cause error) (*Outcome, error) {
	switch {
	case ctx.Err() != nil:
		return &Outcome{Kind: report.Stopped, Reason: cancelled(ctx)}, nil
	case status.Status == event.Stuck:
		return &Outcome{Kind: report.Stopped, Reason: "the agent was stuck: " + status.Detail}, nil
	case status.Status == event.Paused:
		return &Outcome{Kind: report.Stopped, Reason: fmt.Sprintf("%s; the setting is %s", status.Detail, status.Reason)}, nil
	case llm.KindOf(cause) == llm.Unavailable:
		return &Outcome{Kind: report.Stopped, Reason: status.Detail}, nil
	}
	cause = cmp.Or(cause, errors.New(status.Detail))
	return &Outcome{Kind: report.Failed, Reason: cause.Error()}, cause
}
