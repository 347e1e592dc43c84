package chat

import (
	"encoding/json"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

type body struct {
	Model               string            `json:"model"`
	MaxTokens           int               `json:"max_tokens,omitempty"`
	MaxCompletionTokens int               `json:"max_completion_tokens,omitempty"`
	Stream              bool              `json:"stream"`
	StreamOptions       map[string]bool   `json:"stream_options"`
	Effort              string            `json:"reasoning_effort,omitempty"`
	Reasoning           map[string]string `json:"reasoning,omitempty"`
	CacheKey            string            `json:"prompt_cache_key,omitempty"`
	Tools               []tool            `json:"tools,omitempty"`
	Messages            []message         `json:"messages"`
	wire.Sampling
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

type message struct {
	Role    string `json:"role"`
	Content any    `json:"content"`
	Calls   []call `json:"tool_calls,omitempty"`
	CallID  string `json:"tool_call_id,omitempty"`
	thoughts
}

type call struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Function function        `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"`
}

type part struct {
	Type  string            `json:"type"`
	Text  string            `json:"text,omitempty"`
	Image map[string]string `json:"image_url,omitempty"`
	Cache *wire.CacheMark   `json:"cache_control,omitempty"`
}

func encode(target wire.Target, request wire.Request) body {
	dialect := dialectOf(target)
	out := body{
		Model:         target.ID,
		Stream:        true,
		StreamOptions: map[string]bool{"include_usage": true},
		Sampling:      request.Sampling,
	}
	dialect.configure(&out, request)
	for _, definition := range request.Tools {
		declared := function{Name: definition.Name, Description: definition.Description, Parameters: definition.Schema}
		out.Tools = append(out.Tools, tool{"function", declared})
	}
	out.Messages = make([]message, 0, len(request.Messages)+1)
	var marks []int
	if request.System != "" {
		out.Messages = append(out.Messages, message{Role: "system", Content: request.System})
		marks = []int{0}
	}
	previous, last := wire.CachePoints(request)
	for i, turn := range request.Messages {
		if turn.Role == llm.Assistant {
			out.Messages = append(out.Messages, dialect.assistant(turn))
		} else {
			out.Messages = dialect.appendUser(out.Messages, turn)
		}
		if i == previous || i == last {
			marks = append(marks, len(out.Messages)-1)
		}
	}
	if dialect.cacheMarks {
		for _, i := range marks {
			mark(&out.Messages[i])
		}
	}
	return out
}

func (d dialect) assistant(turn llm.Message) message {
	var kept native
	if turn.Native != nil && json.Unmarshal(turn.Native.Data, &kept) != nil {
		kept = native{}
	}
	out := message{Role: "assistant", thoughts: kept.thoughts}
	if turn.Text != "" {
		out.Content = turn.Text
	}
	for i, made := range turn.Calls {
		out.Calls = append(out.Calls, call{
			ID: d.id(made.ID), Type: "function", Extra: kept.Extras[i],
			Function: function{Name: wire.SafeName(made.Name), Arguments: string(wire.Object(made.Arguments))},
		})
	}
	if len(out.Calls) > 0 && d.needsReasoning && out.ReasoningContent == "" {
		out.ReasoningContent = " "
	}
	if len(out.Calls) > 0 && d.needsSignature && out.Calls[0].Extra == nil {
		out.Calls[0].Extra = []byte(`{"google":{"thought_signature":"` + wire.NoSignature + `"}}`)
	}
	return out
}

// appendUser moves the images of results into the user's message, as a tool
// message holds only text.
func (d dialect) appendUser(messages []message, turn llm.Message) []message {
	var images []llm.Image
	for _, result := range turn.Results {
		messages = append(messages, message{Role: "tool", CallID: d.id(result.CallID), Content: result.Text})
		images = append(images, result.Images...)
	}
	images = append(images, turn.Images...)
	if len(images) > 0 {
		var parts []part
		if turn.Text != "" {
			parts = append(parts, part{Type: "text", Text: turn.Text})
		}
		for _, image := range images {
			parts = append(parts, part{Type: "image_url", Image: map[string]string{"url": wire.DataURL(image)}})
		}
		return append(messages, message{Role: "user", Content: parts})
	}
	if turn.Text == "" {
		return messages
	}
	// Many open models' templates refuse two user messages in a row.
	if last := len(messages) - 1; last >= 0 && messages[last].Role == "user" {
		if text, ok := messages[last].Content.(string); ok {
			messages[last].Content = text + "\n\n" + turn.Text
			return messages
		}
	}
	return append(messages, message{Role: "user", Content: turn.Text})
}

func mark(m *message) {
	switch content := m.Content.(type) {
	case []part:
		content[len(content)-1].Cache = wire.Mark()
	case string:
		if !wire.Blank(content) {
			m.Content = []part{{Type: "text", Text: content, Cache: wire.Mark()}}
		}
	}
}
