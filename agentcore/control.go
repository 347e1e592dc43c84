package agentcore

import (
	"errors"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
)

// The errors for a call that does not fit the conversation's state.
var (
	ErrRunning    = errors.New("the conversation is already running")
	ErrNotWaiting = errors.New("no call is waiting for confirmation")
	ErrNoMessage  = errors.New("there is nothing to work on: send a message first")
)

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
		assessment := security.Assessment{Rule: "user", Reason: reason}
		return event.Rejection{CallID: call.ID, Tool: call.Name, Assessment: assessment}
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
