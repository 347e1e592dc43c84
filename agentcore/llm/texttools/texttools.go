// Package texttools gives tools to a model that can only write text.
package texttools

import (
	"context"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
	"github.com/issueresolver/issue-resolver/prompts"
)

// Wrap describes tools in the system prompt, writes past calls and results as
// text, and reads new calls out of the reply.
func Wrap(model llm.Model) llm.Model { return reader{model, true} }

// Recover leaves tool calling to the server, but reads calls out of a reply that
// came without any. Small models often write theirs in a form the server misses.
func Recover(model llm.Model) llm.Model { return reader{model, false} }

type reader struct {
	llm.Model
	textOnly bool
}

func (r reader) Keys() []string { return llm.Keys(r.Model) }

func (r reader) Check(ctx context.Context) error { return llm.Check(ctx, r.Model) }

func (r reader) Describe(ctx context.Context) llm.Info { return llm.Describe(ctx, r.Model) }

func (r reader) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	tools := request.Tools
	if r.textOnly {
		request = flatten(request)
	}
	response, err := r.Model.Complete(ctx, request)
	if err != nil || len(tools) == 0 || len(response.Message.Calls) > 0 || response.Stop == llm.StopRefused {
		return response, err
	}
	if text, calls := parse(response.Message.Text, tools, response.Stop == llm.StopTruncated); len(calls) > 0 {
		for i := range calls {
			calls[i].ID = wire.NewCallID()
		}
		response.Message.Text, response.Message.Calls = text, calls
	}
	return response, nil
}

// flatten shows past calls in the one right form, however they were written, so
// that the history teaches it.
func flatten(request llm.Request) llm.Request {
	if len(request.Tools) > 0 {
		request.System = strings.TrimSpace(request.System + "\n\n" + prompts.Render("llm/text-tools", request.Tools))
	}
	messages := make([]llm.Message, len(request.Messages))
	var open []llm.Call
	for i, message := range request.Messages {
		flat := llm.Message{Role: message.Role, Native: message.Native}
		var pieces []string
		for _, call := range open { // nothing but their order pairs results with calls
			if j := slices.IndexFunc(message.Results, func(r llm.Result) bool { return r.CallID == call.ID }); j >= 0 {
				pieces = append(pieces, resultText(message.Results[j]))
				flat.Images = append(flat.Images, message.Results[j].Images...)
			}
		}
		if message.Text != "" {
			pieces = append(pieces, message.Text)
		} else if len(pieces) > 0 && len(request.Tools) > 0 {
			// After a bare result, a small model repeats the task or claims to be done.
			pieces = append(pieces, prompts.Render("llm/next-call", nil))
		}
		for _, call := range message.Calls {
			pieces = append(pieces, callText(call))
		}
		flat.Text, flat.Images = strings.Join(pieces, "\n"), append(flat.Images, message.Images...)
		messages[i], open = flat, message.Calls
	}
	request.Messages, request.Tools = messages, nil
	return request
}

func callText(call llm.Call) string {
	arguments := string(wire.Object(call.Arguments))
	return "<tool_call>\n{\"name\": " + quote(call.Name) + ", \"arguments\": " + arguments + "}\n</tool_call>"
}

// resultText keeps a tool's output from closing its own frame and going on in
// the user's voice.
func resultText(result llm.Result) string {
	escaped := strings.ReplaceAll(result.Text, "</tool_response", `<\/tool_response`)
	return "<tool_response>\n" + escaped + "\n</tool_response>"
}

func quote(text string) string {
	data, _ := wire.Marshal(text) // a string always encodes
	return string(data)
}
