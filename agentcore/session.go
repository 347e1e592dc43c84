package agentcore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// Session is a conversation wherever it runs: a [Conversation], whose methods
// these are, or one on an agent server.
type Session interface {
	Ask(ctx context.Context, text string) (State, error)
	Send(text string, images ...llm.Image) error
	Run(ctx context.Context) (State, error)
	Pause()
	Approve() error
	Reject(reason string) error
	SetPolicy(policy security.Policy) error
	SetSecret(name, value string) error
	State() State
	Events() []event.Event
	Subscribe(notify func(event.Event)) (cancel func())
	Close() error
}

// NewConversationIn is NewConversation in a workspace that it opens, and that
// closes with the conversation:
//
//	NewConversationIn(ctx, agent, sandbox.Open, sandbox.Config{Dir: ".", Image: "golang"})
func NewConversationIn[Config any](
	ctx context.Context, agent *Agent,
	open func(context.Context, Config) (workspace.Workspace, error), config Config,
	options ...ConversationOption,
) (*Conversation, error) {
	where, err := open(ctx, config)
	if err != nil {
		return nil, err
	}
	own := func(c *Conversation) { c.workspace, c.owned = where, append(c.owned, where) }
	return NewConversation(ctx, agent, append(slices.Clip(options), own)...)
}

// SetSecret gives value to the commands that name it, and masks it from now on.
func (c *Conversation) SetSecret(name, value string) error {
	if err := CheckSecret(name, value); err != nil {
		return err
	}
	c.secrets.Set(name, value)
	return nil
}

// CheckSecret reports a secret that no variable can carry. The error shows
// neither argument, since the two may have been swapped.
func CheckSecret(name, value string) error {
	const maxName, maxLength = 256, 64 << 10
	plain := name != "" && strings.Trim(name, letters+digits) == ""
	if !plain || len(name) > maxName || strings.Contains(digits, name[:1]) {
		return fmt.Errorf("a secret's name must be a variable's: "+
			"up to %d letters, digits and underscores, and no digit first", maxName)
	}
	if len(value) > maxLength || strings.ContainsRune(value, 0) {
		return fmt.Errorf("a secret's value must have no NUL byte and at most %d bytes", maxLength)
	}
	return nil
}

// Follower derives the State of a conversation from its log alone. It is safe
// for concurrent use.
type Follower struct{ reader *Conversation }

// Follow returns a Follower that keeps up with log.
func Follow(log *event.Log) Follower {
	reader := &Conversation{log: log}
	reader.replay.state.Status = event.Idle
	return Follower{reader}
}

// State returns where the conversation stands.
func (f Follower) State() State { return f.reader.State() }

// Recover ends a run that its process did not outlive, as NewConversation would.
// No conversation may be using the log.
func (f Follower) Recover() error {
	if state := f.State(); state.Status == event.Running {
		return f.reader.recoverFromCrash(state)
	}
	return nil
}
