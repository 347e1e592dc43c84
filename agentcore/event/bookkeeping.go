package event

// The events in this file are never shown to the model.

import (
	"encoding/json"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
)

// Status is the state of a conversation.
type Status string

// The states of a conversation.
const (
	Idle     Status = "idle"
	Running  Status = "running"
	Paused   Status = "paused"
	Waiting  Status = "waiting_for_confirmation"
	Finished Status = "finished"
	Stuck    Status = "stuck"
	Error    Status = "error"
)

// StatusChange records a new state.
type StatusChange struct {
	Status Status `json:"status"`
	// Reason is a stable name for the cause, such as "max-cost".
	Reason string `json:"reason,omitempty"`
	// Detail explains the cause to a person.
	Detail string `json:"detail,omitempty"`
}

func (s StatusChange) masked(mask Mask) Payload {
	s.Detail = mask(s.Detail)
	return s
}

// Approval lets a call run that was waiting for confirmation.
type Approval struct {
	CallID string `json:"call_id"`
}

func (a Approval) masked(Mask) Payload { return a }

// PolicyChange replaces the confirmation policy.
type PolicyChange security.Policy

func (p PolicyChange) masked(Mask) Payload { return p }

// SideCall records a model call that is not a step of this conversation's
// agent but is paid from its budget: a summary, a step of a sub-agent, or a
// call that failed after it was billed.
type SideCall struct {
	Purpose string    `json:"purpose"`
	Model   string    `json:"model"`
	Usage   llm.Usage `json:"usage"`
	Cost    float64   `json:"cost"`
	// CostGuessed says that Cost comes from a price that is a guess.
	CostGuessed bool `json:"cost_guessed,omitempty"`
}

func (s SideCall) masked(Mask) Payload { return s }

// Note is a fact that the application around a conversation records.
type Note struct {
	Topic string          `json:"topic"`
	Text  string          `json:"text,omitempty"`
	Data  json.RawMessage `json:"data,omitempty"`
}

func (n Note) masked(mask Mask) Payload {
	n.Text, n.Data = mask(n.Text), mask.json(n.Data)
	return n
}
