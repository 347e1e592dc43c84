package messages

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

const leastThinkingBudget = 1024

type body struct {
	Model     string            `json:"model"`
	MaxTokens int               `json:"max_tokens"`
	Stream    bool              `json:"stream"`
	Thinking  *thinking         `json:"thinking,omitempty"`
	Output    map[string]string `json:"output_config,omitempty"`
	Tools     []tool            `json:"tools,omitempty"`
	System    []block           `json:"system,omitempty"`
	Messages  []message         `json:"messages"`
}

type thinking struct {
	Type   string `json:"type"`
	Budget int    `json:"budget_tokens,omitempty"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    llm.Role `json:"role"`
	Content any      `json:"content"`
}

type block struct {
	Type    string          `json:"type"`
	Text    string          `json:"text,omitempty"`
	Source  *source         `json:"source,omitempty"`
	ID      string          `json:"id,omitempty"`
	Name    string          `json:"name,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	CallID  string          `json:"tool_use_id,omitempty"`
	Content any             `json:"content,omitempty"`
	IsError bool            `json:"is_error,omitempty"`
	Cache   *wire.CacheMark `json:"cache_control,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func encode(target wire.Target, request wire.Request) body {
	out := body{Model: target.ID, MaxTokens: request.MaxOutputTokens, Stream: true}
	out.Messages = make([]message, len(request.Messages))
	out.Thinking, out.Output = reasoning(target, request)
	for _, definition := range request.Tools {
		out.Tools = append(out.Tools, tool{definition.Name, definition.Description, definition.Schema})
	}
	if !wire.Blank(request.System) {
		out.System = []block{{Type: "text", Text: request.System, Cache: wire.Mark()}}
	}
	previous, last := wire.CachePoints(request)
	for i, turn := range request.Messages {
		if turn.Native != nil {
			out.Messages[i] = message{turn.Role, turn.Native.Data}
			continue
		}
		content := blocks(turn)
		if i == previous || i == last {
			content[len(content)-1].Cache = wire.Mark()
		}
		out.Messages[i] = message{turn.Role, content}
	}
	return out
}

func blocks(turn llm.Message) []block {
	var content []block
	for _, result := range turn.Results {
		answer := block{
			Type:    "tool_result",
			CallID:  wire.SafeName(result.CallID),
			IsError: result.IsError,
			Content: result.Text,
		}
		if len(result.Images) > 0 {
			answer.Content = appendMedia(nil, result.Text, result.Images)
		} else if wire.Blank(result.Text) {
			answer.Content = "(empty)"
		}
		content = append(content, answer)
	}
	content = appendMedia(content, turn.Text, turn.Images)
	for _, call := range turn.Calls {
		content = append(content, block{
			Type:  "tool_use",
			ID:    wire.SafeName(call.ID),
			Name:  wire.SafeName(call.Name),
			Input: wire.Object(call.Arguments),
		})
	}
	return content
}

func appendMedia(content []block, text string, images []llm.Image) []block {
	if !wire.Blank(text) {
		content = append(content, block{Type: "text", Text: text})
	}
	for _, image := range images {
		content = append(content, block{Type: "image", Source: &source{"base64", image.MediaType, image.Data}})
	}
	return content
}

func reasoning(target wire.Target, request wire.Request) (*thinking, map[string]string) {
	if adaptive(target.ID) {
		switch request.Effort {
		case "":
			return &thinking{Type: "adaptive"}, nil
		case "none", "minimal": // the newest models refuse to have thinking disabled
			return nil, map[string]string{"effort": "low"}
		}
		return &thinking{Type: "adaptive"}, map[string]string{"effort": request.Effort}
	}
	budget := wire.ThinkingBudget(request.Effort, request.MaxOutputTokens)
	if budget < leastThinkingBudget || !turnOpensWithThinking(request.Messages) {
		return nil, nil
	}
	return &thinking{Type: "enabled", Budget: budget}, nil
}

// adaptive reports whether a model is Claude 4.6 or later.
func adaptive(id string) bool {
	id = strings.ReplaceAll(id, ".", "-") + "@" // gateways write 4.5, and leave dates out
	older := []string{"claude-3", "claude-4-sonnet", "claude-4-opus", "-4-0", "-4-1", "-4-5", "-4-2025", "-4@"}
	isOlder := slices.ContainsFunc(older, func(mark string) bool { return strings.Contains(id, mark) })
	return strings.Contains(id, "claude") && !isOlder
}

// turnOpensWithThinking reports whether the run of tool calls under way, if any,
// began with a thinking block, as a fixed budget requires.
func turnOpensWithThinking(messages []llm.Message) bool {
	opens := true
	for _, turn := range slices.Backward(messages) {
		if turn.Role == llm.Assistant && len(turn.Calls) == 0 {
			break
		}
		if turn.Role == llm.Assistant {
			opens = turn.Native != nil
		}
	}
	return opens
}
