package agentcore

import (
	"context"
	"errors"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
)

// The errors for a call that does not fit the conversation's state.
var (
	ErrRunning    = errors.New("the conversation is already running")
	ErrNotWaiting = errors.New("no call is waiting for confirmation")
	ErrNoMessage  = errors.New("there is nothing to work on: send a message first")
)

// Ask sends text and runs until the agent stops.
func (c *Conversation) Ask(ctx context.Context, text string) (State, error) {
	if err := c.SendContext(ctx, event.Message{Text: text}); err != nil {
		return c.State(), err
	}
	return c.Run(ctx)
}

// Send adds the user's words. During a run, the model gets them at its next step.
func (c *Conversation) Send(text string, images ...llm.Image) error {
	return c.SendMessage(event.Message{Text: text, Images: images})
}

// SendMessage is Send for a message that may name a cause other than the user.
func (c *Conversation) SendMessage(message event.Message) error {
	return c.SendContext(context.Background(), message)
}

// SendContext is SendMessage with a context for the interceptors. If one blocks
// the message, it is dropped; outside a run, the error is then an *intercept.Block.
func (c *Conversation) SendContext(ctx context.Context, message event.Message) error {
	if strings.TrimSpace(message.Text) == "" && len(message.Images) == 0 {
		return errors.New("the message is empty")
	}
	c.mu.Lock()
	c.inbox = append(c.inbox, message)
	idle := !c.running
	c.running = true
	c.mu.Unlock()
	if !idle {
		return nil
	}
	return c.release(ctx)
}

// release logs what is in the inbox and lets a Run start.
func (c *Conversation) release(ctx context.Context) error {
	for {
		err := c.deliver(ctx)
		c.mu.Lock()
		done := ignoreBlock(err) != nil || len(c.inbox) == 0
		c.running = !done
		c.mu.Unlock()
		if done {
			return err
		}
	}
}

// deliver logs the inbox. If nothing fails, it returns the first message's block.
func (c *Conversation) deliver(ctx context.Context) (blocked error) {
	c.mu.Lock()
	messages := c.inbox
	c.inbox = nil
	c.mu.Unlock()
	for i, message := range messages {
		if block, err := c.admit(ctx, message); err != nil {
			return err
		} else if block != nil && i == 0 {
			blocked = block
		}
	}
	return blocked
}

// ignoreBlock is for where nobody waits to hear of a block. The log has a note of it.
func ignoreBlock(err error) error {
	if _, blocked := errors.AsType[*intercept.Block](err); blocked {
		return nil
	}
	return err
}

// Pause makes a Run return once the model call or tool call under way has
// ended. To stop at once, cancel the Run's context.
func (c *Conversation) Pause() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pausing = c.running
}

// Approve lets the waiting call run in the next Run.
func (c *Conversation) Approve() error {
	return c.confirm(func(call llm.Call) event.Payload { return event.Approval{CallID: call.ID} })
}

// Reject refuses the waiting call. The model reads the reason in the next Run.
func (c *Conversation) Reject(reason string) error {
	return c.confirm(func(call llm.Call) event.Payload {
		return event.Rejection{CallID: call.ID, Tool: call.Name, Assessment: security.Assessment{Rule: "user", Reason: reason}}
	})
}

func (c *Conversation) confirm(answer func(llm.Call) event.Payload) error {
	// Of two answers to the same call, only one may count.
	if !c.confirming.TryLock() {
		return ErrNotWaiting
	}
	defer c.confirming.Unlock()
	state := c.State()
	if state.Status != event.Waiting {
		return ErrNotWaiting
	}
	return c.log.Append(answer(state.Pending[0]))
}

// SetPolicy replaces the confirmation policy from the next call on.
func (c *Conversation) SetPolicy(policy security.Policy) error {
	if err := policy.Validate(); err != nil {
		return err
	}
	return c.log.Append(event.PolicyChange(policy))
}
