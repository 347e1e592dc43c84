// Package responses speaks OpenAI's Responses API, with nothing stored on the
// server: reasoning travels back encrypted.
package responses

import (
	"cmp"
	"context"
	"encoding/json"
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
	custom := customToolsOf(a.ID, request.Tools)
	if err := a.Stream(ctx, "responses", encode(a.Target, request, custom), reply.take); err != nil {
		return llm.Response{Usage: reply.usage, Message: llm.Message{Text: reply.deltas.String()}}, err
	}
	return reply.response(custom)
}

type event struct {
	Type     string
	Item     json.RawMessage
	Delta    any
	Error    any
	Response struct {
		Output     []json.RawMessage
		Error      json.RawMessage
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input   int                `json:"input_tokens"`
			Output  int                `json:"output_tokens"`
			Details wire.OpenAIDetails `json:"input_tokens_details"`
		}
	}
}

type outputItem struct {
	Type, Name, Phase string
	Arguments, Input  string
	CallID            string `json:"call_id"`
	Encrypted         string `json:"encrypted_content"`
	Content           []struct{ Text, Refusal string }
}

// reply gathers a stream. Every item also comes whole, so deltas only tell how
// much was written of a reply that breaks off.
type reply struct {
	deltas  strings.Builder
	items   []json.RawMessage
	usage   llm.Usage
	stop    llm.StopReason
	refusal string
}

func (r *reply) take(data []byte) (last bool, err error) {
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return false, fmt.Errorf("unreadable event: %w", err)
	}
	if text, ok := e.Delta.(string); ok {
		r.deltas.WriteString(text)
	}
	counted := e.Response.Usage
	r.usage = wire.Usage(counted.Input, counted.Details.Read, counted.Details.Written, counted.Output)
	switch {
	case e.Type == "response.failed":
		return false, &wire.Failure{Body: string(e.Response.Error)}
	case e.Type == "error" || e.Error != nil:
		return false, &wire.Failure{Body: string(data)}
	case e.Type == "response.output_item.done":
		r.items = append(r.items, e.Item)
	case e.Type == "response.completed" || e.Type == "response.incomplete":
		if len(e.Response.Output) > len(r.items) {
			r.items = append(r.items, e.Response.Output[len(r.items):]...)
		}
		if e.Response.Incomplete.Reason == "content_filter" {
			r.stop = llm.StopRefused
			r.refusal = e.Response.Incomplete.Reason
		} else if e.Type == "response.incomplete" {
			r.stop = llm.StopTruncated
		}
		return true, nil
	}
	return false, nil
}

func (r *reply) response(custom customTools) (response llm.Response, err error) {
	response = llm.Response{Usage: r.usage, Stop: r.stop, Refusal: r.refusal}
	message := &response.Message
	// Items that are cut short, or that point at reasoning which was not sent, are
	// refused when they come back.
	special, replayable := false, r.stop == ""
	for _, raw := range r.items {
		var item outputItem
		if err := json.Unmarshal(raw, &item); err != nil {
			return response, fmt.Errorf("unreadable item: %w", err)
		}
		special = special || item.Phase != "" || item.Type == "reasoning"
		switch item.Type {
		case "reasoning":
			replayable = replayable && (item.Encrypted != "" || len(item.Content) > 0)
		case functionCall, customCall:
			if item.Type == customCall {
				item.Arguments = custom.arguments(item)
			}
			call := llm.Call{ID: item.CallID, Name: item.Name, Arguments: cmp.Or(item.Arguments, "{}")}
			message.Calls = append(message.Calls, call)
			wellNamed := call.ID == wire.SafeName(call.ID) && call.Name == wire.SafeName(call.Name)
			replayable = replayable && wellNamed && json.Valid([]byte(item.Arguments))
		case "message":
			if message.Text != "" {
				message.Text += "\n\n"
			}
			for _, part := range item.Content {
				message.Text += part.Text
				if part.Refusal != "" {
					response.Stop = llm.StopRefused
					response.Refusal = part.Refusal
				}
			}
		}
	}
	if special && replayable {
		message.Native, err = wire.Native(r.items)
	}
	return response, err
}
