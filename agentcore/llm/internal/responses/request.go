package responses

import (
	"encoding/json"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

const leastOutputTokens = 16

type body struct {
	Model        string            `json:"model"`
	MaxTokens    int               `json:"max_output_tokens"`
	Stream       bool              `json:"stream"`
	Store        bool              `json:"store"`
	Include      []string          `json:"include,omitempty"`
	Reasoning    map[string]string `json:"reasoning,omitempty"`
	CacheKey     string            `json:"prompt_cache_key,omitempty"`
	Tools        []tool            `json:"tools,omitempty"`
	Instructions string            `json:"instructions,omitempty"`
	Input        []any             `json:"input"`
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	// Strict is sent as false: left out, it makes every optional argument required.
	Strict bool `json:"strict"`
}

type item struct {
	Type      string   `json:"type,omitempty"`
	Role      llm.Role `json:"role,omitempty"`
	Content   any      `json:"content,omitempty"`
	CallID    string   `json:"call_id,omitempty"`
	Name      string   `json:"name,omitempty"`
	Arguments string   `json:"arguments,omitempty"`
	Output    any      `json:"output,omitempty"`
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

func encode(target wire.Target, request llm.Request) body {
	out := body{Model: target.ID, MaxTokens: max(request.MaxOutputTokens, leastOutputTokens), Stream: true, Instructions: request.System}
	if wire.OpenAIReasons(target.ID) {
		out.Include = []string{"reasoning.encrypted_content"}
	}
	if target.Effort != "" {
		out.Reasoning = map[string]string{"effort": target.Effort}
	}
	if request.CacheKey != "" {
		out.CacheKey = wire.SafeName(request.CacheKey)
	}
	for _, definition := range request.Tools {
		out.Tools = append(out.Tools, tool{Type: "function", Name: definition.Name, Description: definition.Description, Parameters: definition.Schema})
	}
	for _, turn := range request.Messages {
		out.Input = appendTurn(out.Input, turn)
	}
	return out
}

func appendTurn(input []any, turn llm.Message) []any {
	if native := wire.Elements(turn.Native); len(native) > 0 {
		return append(input, native...)
	}
	for _, result := range turn.Results {
		input = append(input, item{Type: "function_call_output", CallID: wire.SafeName(result.CallID), Output: content(result.Text, result.Images)})
	}
	if turn.Text != "" || len(turn.Images) > 0 {
		input = append(input, item{Role: turn.Role, Content: content(turn.Text, turn.Images)})
	}
	for _, call := range turn.Calls {
		input = append(input, item{
			Type: "function_call", CallID: wire.SafeName(call.ID), Name: wire.SafeName(call.Name), Arguments: string(wire.Object(call.Arguments)),
		})
	}
	return input
}

func content(text string, images []llm.Image) any {
	if len(images) == 0 {
		return text
	}
	var parts []part
	if text != "" {
		parts = append(parts, part{Type: "input_text", Text: text})
	}
	for _, image := range images {
		parts = append(parts, part{Type: "input_image", ImageURL: wire.DataURL(image), Detail: "auto"})
	}
	return parts
}
