// Package chat speaks OpenAI's Chat Completions API, as the many servers that
// imitate it do.
package chat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

type adapter struct{ *wire.OpenAI }

// New returns an adapter.
func New(connection *wire.OpenAI) wire.Adapter { return adapter{connection} }

func (a adapter) Send(ctx context.Context, request wire.Request) (llm.Response, error) {
	var reply reply
	err := a.Stream(ctx, "chat/completions", encode(a.Target, request), reply.take)
	if errors.Is(err, wire.ErrCutOff) && reply.finish != "" { // some servers send no [DONE]
		err = nil
	}
	response, unreadable := reply.response()
	if a.Provider == "openrouter" { // it bills by whichever host served the request
		response.Cost = max(reply.cost, 0)
	}
	return response, cmp.Or(err, unreadable)
}

type chunk struct {
	Error   any
	Choices []struct {
		Finish string `json:"finish_reason"`
		Delta  struct {
			Content content
			Refusal string
			Calls   []callDelta `json:"tool_calls"`
			thoughts
		}
	}
	Usage *struct {
		Prompt     int                `json:"prompt_tokens"`
		Completion int                `json:"completion_tokens"`
		Total      int                `json:"total_tokens"`
		Details    wire.OpenAIDetails `json:"prompt_tokens_details"`
		Hits       int                `json:"prompt_cache_hit_tokens"`
		Written    int                `json:"cache_creation_input_tokens"`
		Cost       any
	}
}

// content is text, which Mistral's reasoning models send as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Text string }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		*c += content(part.Text)
	}
	return err
}

type callDelta struct {
	Index    int
	ID       string
	Extra    json.RawMessage `json:"extra_content"`
	Function struct {
		Name      string
		Arguments json.RawMessage // a piece of text or, from some servers, the object
	}
}

type growingCall struct {
	index     int
	id, name  string
	extra     json.RawMessage
	arguments strings.Builder
}

// reply gathers a stream.
type reply struct {
	text, reasoningContent, reasoning strings.Builder
	details, blocks                   []fragment
	calls                             []*growingCall
	finish                            string
	refusal                           string
	usage                             llm.Usage
	cost                              float64
}

func (r *reply) take(data []byte) (last bool, err error) {
	if bytes.HasPrefix(data, []byte("[DONE]")) {
		if r.finish == "" && r.refusal == "" && r.text.Len() == 0 && len(r.calls) == 0 {
			return true, wire.ErrCutOff
		}
		return true, nil
	}
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return false, fmt.Errorf("unreadable event: %w", err)
	}
	if u := c.Usage; u != nil { // some count reasoning only in the total
		output := max(u.Completion, u.Total-u.Prompt)
		r.usage = wire.Usage(u.Prompt, max(u.Details.Read, u.Hits), max(u.Details.Written, u.Written), output)
		r.cost, _ = u.Cost.(float64)
	}
	if c.Error != nil || len(c.Choices) > 0 && c.Choices[0].Finish == "error" {
		return false, &wire.Failure{Body: string(data)}
	}
	for _, choice := range c.Choices {
		delta := choice.Delta
		r.finish = cmp.Or(choice.Finish, r.finish)
		r.refusal += delta.Refusal
		r.text.WriteString(string(delta.Content))
		r.reasoningContent.WriteString(delta.ReasoningContent)
		r.reasoning.WriteString(delta.Reasoning)
		r.details = append(r.details, delta.Details...)
		r.blocks = append(r.blocks, delta.Blocks...)
		for _, piece := range delta.Calls {
			r.grow(piece)
		}
	}
	return false, nil
}

// grow adds a piece to its call. Some servers give every call the index 0, so a
// name also starts a new one, unless it only repeats that of an unfinished call.
func (r *reply) grow(piece callDelta) {
	var made *growingCall
	for _, open := range r.calls {
		if open.index == piece.Index {
			made = open
		}
	}
	if made == nil || made.endsAt(piece) {
		made = &growingCall{index: piece.Index}
		r.calls = append(r.calls, made)
	}
	made.id = cmp.Or(made.id, piece.ID)
	made.name = cmp.Or(made.name, piece.Function.Name)
	if len(piece.Extra) > len("null") {
		made.extra = piece.Extra
	}
	var text string
	if json.Unmarshal(piece.Function.Arguments, &text) != nil {
		text = string(piece.Function.Arguments)
	}
	made.arguments.WriteString(text)
}

func (g *growingCall) endsAt(piece callDelta) bool {
	if piece.Function.Name == "" || g.name == "" {
		return false
	}
	if piece.ID != "" && piece.ID != g.id {
		return true
	}
	return len(piece.Function.Arguments) > len("null") && json.Valid([]byte(g.arguments.String()))
}

func (r *reply) response() (response llm.Response, err error) {
	response = llm.Response{Usage: r.usage, Message: llm.Message{Text: r.text.String()}}
	if r.refusal != "" || r.finish == "content_filter" || r.finish == "refusal" {
		response.Stop = llm.StopRefused
		response.Refusal = cmp.Or(r.refusal, r.finish)
	} else if r.finish == "length" {
		response.Stop = llm.StopTruncated
	}
	kept := native{thoughts{Details: join(r.details), Blocks: join(r.blocks)}, map[int]json.RawMessage{}}
	if len(kept.Details)+len(kept.Blocks) == 0 { // blocks hold the same text, signed
		kept.ReasoningContent, kept.Reasoning = r.reasoningContent.String(), r.reasoning.String()
	}
	for i, made := range r.calls {
		call := llm.Call{ID: made.id, Name: made.name, Arguments: cmp.Or(made.arguments.String(), "{}")}
		response.Message.Calls = append(response.Message.Calls, call)
		if made.extra != nil {
			kept.Extras[i] = made.extra
		}
	}
	if len(kept.Details)+len(kept.Blocks)+len(kept.Extras)+len(kept.ReasoningContent)+len(kept.Reasoning) > 0 {
		response.Message.Native, err = wire.Native(kept)
	}
	return response, err
}
