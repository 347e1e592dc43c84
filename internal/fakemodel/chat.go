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

// chatFormat plays OpenRouter for a Claude model, OpenAI for a GPT model and
// DeepSeek for one of its own.
type chatFormat struct{ openAIFormat }

type chatBody struct {
	Model               string
	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
	Stream              bool
	StreamOptions       map[string]bool `json:"stream_options"`
	Effort              string          `json:"reasoning_effort"`
	Reasoning           struct{ Effort string }
	CacheKey            string `json:"prompt_cache_key"`
	Messages            []chatMessage
	Tools               []struct {
		Type     string
		Function struct {
			Name, Description string
			Schema            json.RawMessage `json:"parameters"`
		}
	}
}

type chatMessage struct {
	Role    string
	CallID  string `json:"tool_call_id"`
	Thought string `json:"reasoning_content"`
	Content parts[struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
		Cache      object               `json:"cache_control"`
	}]
	Calls []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
	Details []struct {
		Type, Text, Signature, Format string
		Index                         int
	} `json:"reasoning_details"`
}

func (chatFormat) api() llm.API { return llm.Chat }

func (chatFormat) decode(_ *http.Request, data []byte) (*transcript, error) {
	var body chatBody
	if err := decodeStrictly(data, &body); err != nil {
		return nil, err
	}
	switch {
	case !body.Stream || !body.StreamOptions["include_usage"]:
		return nil, errors.New("stream and stream_options.include_usage are required")
	case strings.HasPrefix(body.Model, "gpt-5") && body.MaxTokens > 0:
		return nil, errors.New("'max_tokens' is not supported with this model")
	case strings.HasPrefix(body.Model, "gpt-5.6") && len(body.Tools) > 0 && body.Effort != "none":
		return nil, errors.New("function tools with reasoning_effort are not supported in /v1/chat/completions")
	}
	limit := cmp.Or(body.MaxTokens, body.MaxCompletionTokens)
	t := &transcript{model: body.Model, Request: llm.Request{MaxOutputTokens: limit, CacheKey: body.CacheKey}}
	for _, tool := range body.Tools {
		t.declare(tool.Function.Name, tool.Function.Description, tool.Function.Schema)
	}
	for i, message := range body.Messages {
		if err := message.addTo(t); err != nil {
			return nil, fmt.Errorf("messages[%d]: %w", i, err)
		}
	}
	if t.cacheMarks > 0 && !strings.Contains(strings.ToLower(t.model), "claude") {
		return nil, errors.New("unknown parameter: cache_control")
	}
	return t, nil
}

func (m chatMessage) addTo(t *transcript) (err error) {
	text := m.Content.text
	for _, part := range m.Content.list {
		text += part.Text
		t.cacheMarks += len(part.Cache)
		if part.Type == "image_url" && m.Role != "user" {
			return errors.New("images are only allowed in user messages")
		} else if part.Type == "image_url" {
			err = errors.Join(err, t.imageURL(&t.turn(llm.User).Images, part.Image.URL))
		}
	}
	switch {
	case m.Role == "system":
		t.System += text
		return err
	case m.Role == "tool":
		return t.result(llm.Result{CallID: m.CallID, Text: text})
	case m.Role == "assistant" && text == "" && len(m.Calls) == 0:
		return errors.New("content or tool_calls must be set")
	case strings.HasPrefix(t.model, "deepseek") && len(m.Calls) > 0 && m.Thought == "":
		return errors.New("the reasoning_content in the thinking mode must be passed back")
	}
	t.say(llm.Role(m.Role), text)
	for _, detail := range m.Details {
		err = errors.Join(err, t.bind(detail.Text, detail.Signature))
	}
	for _, call := range m.Calls {
		err = errors.Join(err, t.call(call.ID, call.Function.Name, call.Function.Arguments))
	}
	return err
}

func (chatFormat) events(t *transcript, response llm.Response) []object {
	deltas := []object{{"role": "assistant", "content": nil}}
	detail := func(field, value string) []object {
		return []object{{"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0, field: value}}
	}
	if strings.Contains(t.model, "claude") {
		for _, piece := range halves(thought) {
			deltas = append(deltas, object{"reasoning": piece, "reasoning_details": detail("text", piece)})
		}
		deltas = append(deltas, object{"reasoning_details": detail("signature", t.signature)})
	} else if strings.HasPrefix(t.model, "deepseek") {
		deltas = append(deltas, object{"reasoning_content": thought})
	}
	for _, piece := range halves(response.Message.Text) {
		deltas = append(deltas, object{"content": piece})
	}
	for i, call := range response.Message.Calls {
		function := object{"name": call.Name, "arguments": ""}
		opening := object{"index": i, "id": call.ID, "type": "function", "function": function}
		deltas = append(deltas, object{"tool_calls": []object{opening}})
		for _, piece := range halves(call.Arguments) {
			more := object{"index": i, "function": object{"arguments": piece}}
			deltas = append(deltas, object{"tool_calls": []object{more}})
		}
	}
	var events []object
	for _, delta := range deltas {
		events = append(events, chatChunk(delta, nil))
	}
	usage, stop := response.Usage, stopWord(response, "stop", "tool_calls", "length", "content_filter")
	return append(events, chatChunk(object{}, stop),
		object{"object": "chat.completion.chunk", "choices": []object{}, "usage": object{
			"prompt_tokens":         usage.Prompt(),
			"completion_tokens":     usage.Output,
			"total_tokens":          usage.Prompt() + usage.Output,
			"prompt_tokens_details": object{"cached_tokens": usage.CacheRead, "cache_write_tokens": usage.CacheWrite},
		}})
}

func chatChunk(delta object, finish any) object {
	choice := object{"index": 0, "delta": delta, "finish_reason": finish}
	return object{"object": "chat.completion.chunk", "choices": []object{choice}}
}
