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
	Tools        []any             `json:"tools,omitempty"`
	Instructions string            `json:"instructions,omitempty"`
	Input        []any             `json:"input"`
}

type functionTool struct {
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
	Input     *string  `json:"input,omitempty"`
	Output    any      `json:"output,omitempty"`
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

func encode(target wire.Target, request wire.Request, custom customTools) body {
	out := body{
		Model:        target.ID,
		MaxTokens:    max(request.MaxOutputTokens, leastOutputTokens),
		Stream:       true,
		Instructions: request.System,
	}
	if wire.OpenAIReasons(target.ID) {
		out.Include = []string{"reasoning.encrypted_content"}
	}
	if request.Effort != "" {
		out.Reasoning = map[string]string{"effort": request.Effort}
	}
	if request.CacheKey != "" {
		out.CacheKey = wire.SafeName(request.CacheKey)
	}
	for _, definition := range request.Tools {
		out.Tools = append(out.Tools, custom.declare(definition))
	}
	var previous llm.Message
	for _, turn := range request.Messages {
		for _, result := range turn.Results {
			out.Input = append(out.Input, item{
				Type:   custom.callType(previous, result.CallID) + "_output",
				CallID: wire.SafeName(result.CallID),
				Output: content(result.Text, result.Images),
			})
		}
		out.Input = append(out.Input, items(turn, custom)...)
		previous = turn
	}
	return out
}

// items returns all of a message but its results.
func items(turn llm.Message, custom customTools) []any {
	if native := wire.Elements(turn.Native); len(native) > 0 {
		return native
	}
	var input []any
	if turn.Text != "" || len(turn.Images) > 0 {
		input = append(input, item{Role: turn.Role, Content: content(turn.Text, turn.Images)})
	}
	for _, call := range turn.Calls {
		input = append(input, custom.encodeCall(call))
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
