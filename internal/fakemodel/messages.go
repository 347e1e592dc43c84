package fakemodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

type messagesFormat struct{}

type messagesBody struct {
	Model     string
	MaxTokens int `json:"max_tokens"`
	Stream    bool
	Thinking  struct {
		Type   string
		Budget int `json:"budget_tokens"`
	}
	Output struct{ Effort string } `json:"output_config"`
	Tools  []struct {
		Name, Description string
		Schema            json.RawMessage `json:"input_schema"`
	}
	System   parts[messagesBlock]
	Messages []struct {
		Role    llm.Role
		Content parts[messagesBlock]
	}
}

type messagesBlock struct {
	Type, Text, ID, Name, Signature, Thinking string
	Input                                     json.RawMessage
	CallID                                    string `json:"tool_use_id"`
	IsError                                   bool   `json:"is_error"`
	Content                                   parts[messagesBlock]
	Cache                                     object `json:"cache_control"`
	Source                                    struct {
		Type, Data string
		MediaType  string `json:"media_type"`
	}
}

func blocksOf(content parts[messagesBlock]) []messagesBlock {
	if content.text != "" {
		return []messagesBlock{{Type: "text", Text: content.text}}
	}
	return content.list
}

func (messagesFormat) api() llm.API { return llm.Messages }

func (messagesFormat) key(header http.Header) string {
	return cmp.Or(header.Get("X-Api-Key"), openAIFormat{}.key(header))
}

func (messagesFormat) decode(r *http.Request, data []byte) (*transcript, error) {
	var body messagesBody
	if err := decodeStrictly(data, &body); err != nil {
		return nil, err
	}
	if r.Header.Get("Anthropic-Version") == "" || body.MaxTokens < 1 || !body.Stream {
		return nil, errors.New("anthropic-version, max_tokens and stream are required")
	}
	t := &transcript{model: body.Model, Request: llm.Request{MaxOutputTokens: body.MaxTokens}}
	for _, tool := range body.Tools {
		t.declare(tool.Name, tool.Description, tool.Schema)
	}
	for _, block := range blocksOf(body.System) {
		t.System += block.Text
		t.cacheMarks += len(block.Cache)
	}
	for i, message := range body.Messages {
		if len(blocksOf(message.Content)) == 0 {
			return nil, fmt.Errorf("messages.%d: all messages must have non-empty content", i)
		}
		for _, block := range blocksOf(message.Content) {
			if err := block.addTo(t, message.Role); err != nil {
				return nil, fmt.Errorf("messages.%d: %w", i, err)
			}
		}
	}
	return t, body.checkThinking(t)
}

func (body messagesBody) checkThinking(t *transcript) error {
	if body.Thinking.Type == "adaptive" && strings.Contains(body.Model, "-4-5") {
		return errors.New("adaptive thinking is not supported on this model")
	}
	if body.Thinking.Type != "enabled" {
		return nil
	}
	if body.Thinking.Budget < 1024 || body.Thinking.Budget >= body.MaxTokens {
		return errors.New("thinking.budget_tokens must be at least 1024 and less than max_tokens")
	}
	if last := len(t.Messages) - 2; last >= 0 && len(t.Messages[last].Calls) > 0 && len(t.bound) == 0 {
		return errors.New("a final `assistant` message must start with a thinking block")
	}
	return nil
}

func (b messagesBlock) addTo(t *transcript, role llm.Role) error {
	t.cacheMarks += len(b.Cache)
	switch {
	case b.Type == "text" && strings.TrimSpace(b.Text) != "":
		t.say(role, b.Text)
		return nil
	case b.Type == "image" && role == llm.User:
		return t.image(&t.turn(role).Images, b.Source.MediaType, b.Source.Data)
	case b.Type == "thinking" && role == llm.Assistant && b.Cache == nil:
		return t.bind(b.Thinking, b.Signature)
	case b.Type == "tool_use" && role == llm.Assistant && isName(b.ID) && isName(b.Name):
		return t.call(b.ID, b.Name, string(b.Input))
	case b.Type == "tool_result" && role == llm.User && (!b.IsError || len(blocksOf(b.Content)) > 0):
		result := llm.Result{CallID: b.CallID, IsError: b.IsError}
		for _, inner := range blocksOf(b.Content) {
			result.Text += inner.Text
			if inner.Type == "image" {
				if err := t.image(&result.Images, inner.Source.MediaType, inner.Source.Data); err != nil {
					return err
				}
			}
		}
		return t.result(result)
	}
	return fmt.Errorf("this %s block is empty or not valid for the %s", b.Type, role)
}

func (messagesFormat) events(t *transcript, response llm.Response) []object {
	usage := response.Usage
	events := []object{{"type": "message_start", "message": object{
		"id": "msg_fake", "type": "message", "role": "assistant", "model": t.model, "content": []object{},
		"usage": object{
			"input_tokens": usage.Input, "output_tokens": 1,
			"cache_read_input_tokens": usage.CacheRead, "cache_creation_input_tokens": usage.CacheWrite,
		},
	}}, {"type": "ping"}}
	index := 0
	block := func(opening object, kind, field, text string, more ...object) {
		events = append(events, object{"type": "content_block_start", "index": index, "content_block": opening})
		pieces := halves(text)
		deltas := []object{{"type": kind, field: pieces[0]}, {"type": kind, field: pieces[1]}}
		for _, delta := range append(deltas, more...) {
			events = append(events, object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		events = append(events, object{"type": "content_block_stop", "index": index})
		index++
	}
	block(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", thought,
		object{"type": "signature_delta", "signature": t.signature})
	if response.Message.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", response.Message.Text)
	}
	for _, call := range response.Message.Calls {
		opening := object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}
		block(opening, "input_json_delta", "partial_json", call.Arguments)
	}
	stop := stopWord(response, "end_turn", "tool_use", "max_tokens", "refusal")
	delta := object{"stop_reason": stop}
	if response.Stop == llm.StopRefused {
		delta["stop_details"] = object{"type": "refusal", "category": "cyber", "explanation": response.Refusal}
	}
	return append(events,
		object{"type": "message_delta", "delta": delta, "usage": object{"output_tokens": usage.Output}},
		object{"type": "message_stop"})
}

func (messagesFormat) failure(kind llm.ErrorKind, message string) (int, object) {
	status, failure := http.StatusBadRequest, object{"type": "invalid_request_error", "message": message}
	switch kind {
	case llm.TooLong:
		failure["message"] = "prompt is too long: " + message
	case llm.Unauthorized:
		status = http.StatusUnauthorized
		failure = object{"type": "authentication_error", "message": "invalid x-api-key"}
	case llm.NoCredit:
		status, failure = http.StatusTooManyRequests, object{
			"type": "rate_limit_error", "message": "You have reached your monthly limit.",
			"details": object{"error_code": "enforced_spend_limit_reached"},
		}
	case llm.Refused:
		failure["message"] = "Output blocked by content filtering policy"
	case llm.Unavailable:
		status, failure = 529, object{"type": "overloaded_error", "message": "Overloaded"}
	}
	return status, object{"type": "error", "error": failure}
}
