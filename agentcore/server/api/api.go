// Package api holds the JSON that an agent server and its clients exchange.
package api

import (
	"io/fs"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// Create asks for a new conversation.
type Create struct {
	Agent   agentcore.Spec `json:"agent"`
	Secrets Secrets        `json:"secrets,omitempty"`
}

// Secrets are values by variable name. An empty value withdraws a secret.
type Secrets map[string]string

// Listed names a conversation.
type Listed struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
}

// List is every conversation, oldest first.
type List struct {
	Conversations []Listed `json:"conversations"`
}

// Conversation is where a conversation stands.
type Conversation struct {
	Listed
	State   agentcore.State `json:"state"`
	Events  int             `json:"events" jsonschema:"The number of events in the log."`
	Running bool            `json:"running" jsonschema:"Whether a run is under way."`

	MissingSecrets []string `json:"missing_secrets,omitempty" jsonschema:"Secrets lost in a restart. Set them again."`
}

// Message is the user's words.
type Message struct {
	Text   string      `json:"text,omitempty"`
	Images []llm.Image `json:"images,omitempty"`
}

// Started says where a run begins.
type Started struct {
	Seq int `json:"seq" jsonschema:"The position of the run's first status event. The next status event ends the run."`
}

// Confirmation answers the call that is waiting.
type Confirmation struct {
	CallID  string `json:"call_id" jsonschema:"The id of the first pending call, so that no other is approved unseen."`
	Approve bool   `json:"approve"`
	Reason  string `json:"reason,omitempty" jsonschema:"What the model is told of a rejection."`
}

// Page is a stretch of a log.
type Page struct {
	Events []event.Event `json:"events"`
	Total  int           `json:"total" jsonschema:"The number of events in the log."`
}

// Code is the stable name of a failure.
type Code string

// The failures.
const (
	Invalid        Code = "invalid"
	Unauthorized   Code = "unauthorized"
	Forbidden      Code = "forbidden"
	NotFound       Code = "not_found"
	Running        Code = "running"
	NotWaiting     Code = "not_waiting"
	NoMessage      Code = "no_message"
	SecretsMissing Code = "secrets_missing"
	TooLarge       Code = "too_large"
	Blocked        Code = "blocked"
	CannotStart    Code = "cannot_start"
	Full           Code = "full"
	Internal       Code = "internal"
	Stopping       Code = "stopping"
)

// Error is the body of every failure.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	By      string `json:"by,omitempty" jsonschema:"What has blocked a message, such as a hook."`
}

func (e *Error) Error() string {
	if e.Code == Blocked {
		return e.Unwrap().Error()
	}
	return e.Message
}

// Unwrap lets errors.Is and errors.As match what the same call would return in process.
func (e *Error) Unwrap() error {
	if e.Code == Blocked {
		return &intercept.Block{By: e.By, Reason: e.Message}
	}
	return Sentinels()[e.Code]
}

// Sentinels are the library's errors that travel as codes.
func Sentinels() map[Code]error {
	return map[Code]error{
		Running: agentcore.ErrRunning, NotWaiting: agentcore.ErrNotWaiting, NoMessage: agentcore.ErrNoMessage,
		NotFound: fs.ErrNotExist, Forbidden: fs.ErrPermission,
	}
}
