package agentcore

import (
	"cmp"
	"context"
)

// Ask gives one task to a new agent, in the current folder and without a
// sandbox, and returns when the agent stops. Nobody could confirm a call, so the
// agent is Unattended.
func Ask(ctx context.Context, spec Spec, task string, options ...Option) (State, error) {
	spec.Unattended = true
	agent, err := NewAgent(spec, options...)
	if err != nil {
		return State{}, err
	}
	conversation, err := NewConversation(ctx, agent)
	if err != nil {
		return State{}, err
	}
	state, err := conversation.Ask(ctx, task)
	closeErr := conversation.Close()
	return state, cmp.Or(err, closeErr)
}
