package agentcore

import (
	"context"
	"fmt"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/prompts"
)

// ReasonBlocked is why a conversation is stuck whose agent is not allowed to finish.
const ReasonBlocked = "blocked"

const (
	maxBlockedStops = 5
	// endTimeout bounds all that interceptors do when a conversation closes.
	endTimeout = time.Minute
)

// intercept asks the interceptors in turn, until one blocks.
func (c *Conversation) intercept(ctx context.Context, moment intercept.Moment) (all intercept.Verdict, err error) {
	moment.Env, moment.SubAgent = c.env(), c.kind
	moment.Note = c.interceptorNote
	if moment.Point == intercept.Start {
		for _, problem := range c.tools.leftOut {
			moment.Note(intercept.TopicLeftOut, problem.Error())
		}
	}
	for _, interceptor := range c.interceptors {
		verdict, err := interceptor.Intercept(ctx, moment)
		if err != nil {
			return all, fmt.Errorf("at %s: %w", moment.Point, err)
		}
		all.Context = append(all.Context, verdict.Context...)
		if verdict.Block != nil && moment.Point.CanBlock() {
			all.Block = verdict.Block
			break
		}
	}
	return all, nil
}

// interceptorNote names what is left out only once, though each call may meet it again.
func (c *Conversation) interceptorNote(topic, text string) {
	if topic == intercept.TopicLeftOut {
		_, known := c.tools.named.LoadOrStore(text, true)
		if known {
			return
		}
	}
	_ = c.log.Append(event.Note{Topic: topic, Text: text}) // a broken log fails the run at its next event
}

// consult is intercept, with the context given to the model at once.
func (c *Conversation) consult(ctx context.Context, moment intercept.Moment) (*intercept.Block, error) {
	verdict, err := c.intercept(ctx, moment)
	if err != nil {
		return nil, err
	}
	return verdict.Block, c.write(func() error { return c.tell(verdict.Context) })
}

// stop ends the run, unless an interceptor sends the agent back to work.
func (c *Conversation) stop(ctx context.Context) error {
	if read(c, func(r *replay) bool { return r.accepted }) {
		return halt{Status: event.Finished}
	}
	retries := read(c, func(r *replay) int { return r.blockedStops })
	block, err := c.consult(ctx, intercept.Moment{Point: intercept.Stop, Text: c.State().Answer, Retries: retries})
	switch {
	case err != nil:
		return err
	case block == nil && read(c, func(r *replay) bool { return len(r.inbox) > 0 }):
		return nil // the user spoke meanwhile
	case block == nil:
		return halt{Status: event.Finished}
	case retries >= maxBlockedStops:
		return halt{Status: event.Stuck, Reason: ReasonBlocked, Detail: "it was " + block.Error()}
	}
	return c.log.Append(event.Message{Cause: causeBlocked, Text: prompts.Render("agent/blocked", block)})
}

func (c *Conversation) end() error {
	ctx, cancel := context.WithTimeout(context.Background(), endTimeout)
	defer cancel()
	_, err := c.intercept(ctx, intercept.Moment{Point: intercept.End})
	return err
}
