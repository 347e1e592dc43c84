package agentcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/budget"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// The reasons for a pause, besides the names of the limits in package budget.
const (
	ReasonRequested   = "requested"
	ReasonCancelled   = "cancelled"
	ReasonInterrupted = "interrupted"
)

// halt ends a run with a status that is no failure.
type halt event.StatusChange

func (h halt) Error() string { return h.Detail }

// Run works until the agent finishes, waits for confirmation, is stuck, is
// paused or meets a limit; the State says which. An error means that the model,
// the workspace or the log failed, or that ctx ended. Run can always be called
// again.
func (c *Conversation) Run(ctx context.Context) (State, error) {
	if err := c.acquire(); err != nil {
		return c.State(), err
	}
	runCtx, cancel := c.withTimeout(ctx)
	defer cancel()
	err := c.log.Append(event.StatusChange{Status: event.Running})
	for began := time.Now(); err == nil; {
		err = c.step(runCtx, began)
	}
	status, err := conclude(runCtx, err)
	unlogged := c.log.Append(status)
	state := c.State()
	unreleased := c.release()
	return state, cmp.Or(err, unlogged, unreleased)
}

// step does the one thing that the log calls for next.
func (c *Conversation) step(ctx context.Context, began time.Time) error {
	if pending := c.State().Pending; len(pending) > 0 {
		if err := c.interruption(ctx); err != nil {
			return err
		}
		return c.act(ctx, pending)
	}
	if err := c.deliver(); err != nil {
		return err
	}
	if read(c, func(r *replay) bool { return r.concluded }) {
		return c.stop(ctx)
	}
	if err := c.interruption(ctx); err != nil {
		return err
	}
	if err := read(c, (*replay).refusal); err != nil {
		return err
	}
	condensed, err := c.makeRoom(ctx)
	if condensed || err != nil {
		return err
	}
	if err := c.steer(ctx, began); err != nil {
		return err
	}
	return c.think(ctx)
}

func (c *Conversation) acquire() error {
	return read(c, func(r *replay) error {
		switch {
		case c.running:
			return ErrRunning
		case !r.asked:
			return ErrNoMessage
		}
		c.running, c.pausing = true, false
		return nil
	})
}

func (c *Conversation) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := c.agent.spec.Limits.Timeout
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	detail := fmt.Sprintf("the limit of %s was reached", timeout)
	return context.WithTimeoutCause(ctx, timeout, &budget.Exhausted{Limit: budget.Timeout, Detail: detail})
}

func (c *Conversation) interruption(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pausing {
		return halt{Status: event.Paused, Reason: ReasonRequested}
	}
	return ctx.Err()
}

// conclude turns what ended the loop into a status and, for a failure, an error.
func conclude(ctx context.Context, err error) (event.StatusChange, error) {
	if status, ok := errors.AsType[halt](err); ok {
		return event.StatusChange(status), nil
	}
	cause := cmp.Or(context.Cause(ctx), err)
	if limit, ok := errors.AsType[*budget.Exhausted](cause); ok {
		return event.StatusChange{Status: event.Paused, Reason: limit.Limit, Detail: limit.Detail}, nil
	}
	if ctx.Err() != nil {
		if errors.Is(cause, context.Canceled) {
			cause = errors.New("the run was cancelled")
		}
		return event.StatusChange{Status: event.Paused, Reason: ReasonCancelled, Detail: cause.Error()}, ctx.Err()
	}
	return event.StatusChange{Status: event.Error, Reason: string(llm.KindOf(err)), Detail: err.Error()}, err
}
