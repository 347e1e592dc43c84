package agentcore

import (
	"context"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/budget"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/stuck"
	"github.com/issueresolver/issue-resolver/prompts"
)

// steer tells the model what it cannot see for itself: that it is in a loop,
// that its last reply did nothing, or that a limit is near.
func (c *Conversation) steer(ctx context.Context, began time.Time) error {
	var message event.Message
	err := read(c, func(r *replay) error {
		loop, looping := r.detector.Check()
		switch near := c.nearLimit(ctx, began); {
		case looping && loop.Stop:
			return halt{Status: event.Stuck, Reason: loop.Name, Detail: loop.Description}
		case looping:
			message = event.Message{Cause: stuck.Cause, Text: prompts.Render("agent/stuck", loop.Description)}
		case r.owesReply != "":
			text := prompts.Render("agent/unfinished", r.owesReply == llm.StopTruncated)
			message = event.Message{Cause: causeUnfinished, Text: text}
		case near != "" && !r.wrappedUp:
			message = event.Message{Cause: causeWrapUp, Text: prompts.Render("agent/wrap-up", near)}
		}
		return nil
	})
	if message.Text == "" {
		return err
	}
	return c.log.Append(message)
}

func (c *Conversation) nearLimit(ctx context.Context, began time.Time) string {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < deadline.Sub(began)/8 {
		return budget.Timeout
	}
	return c.budget.Near()
}
