package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/server/api"
)

const (
	// checkInterval is how long a Run trusts a silent stream before it asks.
	checkInterval = 2 * time.Second
	checkTimeout  = 30 * time.Second
	// outagePatience is how long a Run waits for a server that does not answer.
	outagePatience = 2 * time.Minute
)

// Ask sends text and runs until the agent stops.
func (c *Conversation) Ask(ctx context.Context, text string) (agentcore.State, error) {
	if _, err := c.change(ctx, http.MethodPost, "/messages", api.Message{Text: text}); err != nil {
		return c.State(), err
	}
	return c.Run(ctx)
}

// Run works as [agentcore.Conversation.Run] does: the end of ctx cancels the
// run on the server. A lost connection does not, and Run waits for it to return.
func (c *Conversation) Run(ctx context.Context) (agentcore.State, error) {
	if err := ctx.Err(); err != nil {
		return c.State(), err
	}
	select {
	case <-c.unpaused: // it was meant for an earlier run
	default:
	}
	// A start that ctx cut short could leave a run that nobody knows of.
	var started api.Started
	if err := c.call(c.ctx, http.MethodPost, "/run", nil, &started); err != nil {
		return c.State(), err
	}
	end, err := c.await(ctx, started.Seq)
	if err != nil && ctx.Err() != nil {
		_, err = c.check(http.MethodPost, "/cancel")
		return c.State(), errors.Join(ctx.Err(), err)
	}
	if err != nil {
		return c.State(), err
	}
	return c.State(), failureOf(end)
}

// Pause makes the run end after the model call or tool call under way. If the
// server cannot be told, Run returns that error.
func (c *Conversation) Pause() {
	if _, err := c.check(http.MethodPost, "/pause"); err != nil {
		select {
		case c.unpaused <- fmt.Errorf("the run may still be under way, as it could not be paused: %w", err):
		default:
		}
	}
}

// check is a request that the server answers promptly.
func (c *Conversation) check(method, rest string) (api.Conversation, error) {
	ctx, cancel := context.WithTimeout(c.ctx, checkTimeout)
	defer cancel()
	return c.change(ctx, method, rest, nil)
}

// await returns the status that ends the run which began at start, once the
// subscribers have had it.
func (c *Conversation) await(ctx context.Context, start int) (event.StatusChange, error) {
	bell, cancel := c.log.Bell()
	defer cancel()
	for next, heard := start+1, time.Now(); ; {
		for _, e := range c.log.Since(next) {
			if end, ok := e.Payload.(event.StatusChange); ok {
				return end, c.log.AwaitDelivery(ctx, e.Seq)
			}
			next++
		}
		var err error
		select {
		case <-bell:
			heard = time.Now()
		case <-time.After(checkInterval):
			heard, err = c.checkRun(heard)
		case err = <-c.unpaused:
		case <-ctx.Done():
			err = ctx.Err()
		case <-c.ctx.Done():
			err = errors.New("the conversation was closed during the run")
		}
		if err != nil {
			return event.StatusChange{}, err
		}
	}
}

// checkRun returns when the server was last heard, and an error if waiting is in vain.
func (c *Conversation) checkRun(heard time.Time) (time.Time, error) {
	switch now, err := c.check(http.MethodGet, ""); {
	case err == nil && !now.Running && now.State.Status == event.Running:
		return heard, errors.New("the run has ended, and the server could not log how: look at its disk")
	case err == nil:
		return time.Now(), nil
	case final(err):
		return heard, err
	case time.Since(heard) > outagePatience:
		return heard, fmt.Errorf("the agent server has not answered for %s, and the run may still be under way: %w",
			outagePatience, err)
	}
	return heard, nil
}

func failureOf(end event.StatusChange) error {
	switch {
	case end.Status != event.Error:
		return nil
	case end.Reason != "":
		return &llm.Error{Kind: llm.ErrorKind(end.Reason), Message: end.Detail}
	}
	return errors.New(end.Detail)
}
