package event

// The events in this file are the ones that the model sees.

import (
	"encoding/json"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
)

// Briefing holds the system prompt and the tools. A conversation starts with
// one, and records another if it is resumed with an agent that differs.
type Briefing struct {
	Model  string               `json:"model"`
	System string               `json:"system"`
	Tools  []llm.ToolDefinition `json:"tools,omitempty"`
}

func (b Briefing) masked(mask Mask) Payload {
	b.System = mask(b.System)
	b.Tools = slices.Clone(b.Tools)
	for i, tool := range b.Tools {
		b.Tools[i].Description, b.Tools[i].Schema = mask(tool.Description), mask.json(tool.Schema)
	}
	return b
}

// Message is text for the model.
type Message struct {
	Text   string      `json:"text"`
	Images []llm.Image `json:"images,omitempty"`
	// Cause is empty for the user's own words. Otherwise it names why the
	// program spoke, such as "wrap-up".
	Cause string `json:"cause,omitempty"`
	// Queued is the position of the Note that kept the message while a step was
	// under way, if it had to wait. The conversation sets it.
	Queued int `json:"queued,omitempty"`
}

func (m Message) masked(mask Mask) Payload {
	m.Text = mask(m.Text)
	return m
}

// Reply is the model's answer in one step, with the calls that it makes.
type Reply llm.Response

func (r Reply) masked(mask Mask) Payload {
	r.Refusal = mask(r.Refusal)
	message := &r.Message
	message.Text = mask(message.Text)
	message.Calls = slices.Clone(message.Calls)
	for i, call := range message.Calls {
		message.Calls[i].Name, message.Calls[i].Arguments = mask(call.Name), mask(call.Arguments)
	}
	// Signed reasoning cannot be edited, so it goes whole if it holds a secret.
	if message.Native != nil && mask.changes(message.Native.Data) {
		message.Native = nil
	}
	return r
}

// Observation answers a call that ran, or that could not.
type Observation struct {
	CallID  string      `json:"call_id"`
	Tool    string      `json:"tool"`
	Text    string      `json:"text"`
	Images  []llm.Image `json:"images,omitempty"`
	IsError bool        `json:"is_error,omitempty"`
	// Data is the tool's structured result, which the model does not see.
	Data json.RawMessage `json:"data,omitempty"`
	// Finished says that the call ends the run.
	Finished bool `json:"finished,omitempty"`
}

func (o Observation) masked(mask Mask) Payload {
	o.Tool = mask(o.Tool)
	o.Text = mask(o.Text)
	o.Data = mask.json(o.Data)
	return o
}

// Rejection answers a call that the policy or the user did not let run.
type Rejection struct {
	CallID string `json:"call_id"`
	Tool   string `json:"tool"`
	security.Assessment
}

func (r Rejection) masked(mask Mask) Payload {
	r.Reason = mask(r.Reason)
	return r
}

// Condensation replaces the middle of the model's history with a summary: all
// that follows the task and precedes the event at KeepFrom. The log stays whole.
type Condensation struct {
	KeepFrom int    `json:"keep_from"`
	Summary  string `json:"summary"`
	// Overflow says that the provider had refused the history as too long.
	Overflow bool `json:"overflow,omitempty"`
}

func (c Condensation) masked(mask Mask) Payload {
	c.Summary = mask(c.Summary)
	return c
}
