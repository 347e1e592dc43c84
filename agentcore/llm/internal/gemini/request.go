package gemini

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

type content struct {
	Role  string `json:"role,omitempty"`
	Parts any    `json:"parts"`
}

type part struct {
	Text      string    `json:"text,omitempty"`
	Image     *blob     `json:"inlineData,omitempty"`
	Call      *function `json:"functionCall,omitempty"`
	Result    *function `json:"functionResponse,omitempty"`
	Signature string    `json:"thoughtSignature,omitempty"`
}

type blob struct {
	MediaType string `json:"mimeType"`
	Data      []byte `json:"data"`
}

type function struct {
	ID          string          `json:"id,omitempty"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"parametersJsonSchema,omitempty"`
	Arguments   json.RawMessage `json:"args,omitempty"`
	Response    *answer         `json:"response,omitempty"`
}

type answer struct {
	Output *string `json:"output,omitempty"`
	Error  *string `json:"error,omitempty"`
}

func encode(target wire.Target, request wire.Request) map[string]any {
	config := map[string]any{"maxOutputTokens": request.MaxOutputTokens}
	if request.Effort != "" {
		config["thinkingConfig"] = thinking(target.ID, request)
	}
	contents := make([]content, 0, len(request.Messages))
	for i, turn := range request.Messages {
		switch {
		case turn.Native != nil:
			contents = append(contents, content{"model", turn.Native.Data})
		case turn.Role == llm.Assistant:
			contents = append(contents, content{"model", modelParts(turn)})
		default:
			contents = appendUser(contents, request.Messages[max(i-1, 0)], turn)
		}
	}
	body := map[string]any{"contents": contents, "generationConfig": config}
	if request.System != "" {
		body["systemInstruction"] = content{Parts: []part{{Text: request.System}}}
	}
	var functions []function
	for _, tool := range request.Tools {
		functions = append(functions, function{Name: tool.Name, Description: tool.Description, Schema: tool.Schema})
	}
	if len(functions) > 0 {
		body["tools"] = []map[string]any{{"functionDeclarations": functions}}
	}
	return body
}

func thinking(id string, request wire.Request) map[string]any {
	if !strings.HasPrefix(id, "gemini-2") {
		level := strings.NewReplacer("none", "low", "max", "high").Replace(request.Effort)
		return map[string]any{"thinkingLevel": strings.ToUpper(level)}
	}
	const leastBudget = 512 // the Pro models cannot do without
	budget := wire.ThinkingBudget(request.Effort, request.MaxOutputTokens)
	return map[string]any{"thinkingBudget": max(budget, leastBudget)}
}

func modelParts(turn llm.Message) []part {
	var parts []part
	if turn.Text != "" {
		parts = append(parts, part{Text: turn.Text})
	}
	signature := wire.NoSignature
	for _, call := range turn.Calls {
		made := &function{Name: wire.SafeName(call.Name), Arguments: wire.Object(call.Arguments)}
		parts = append(parts, part{Call: made, Signature: signature})
		signature = ""
	}
	return parts
}

// appendUser puts results in the order of their calls, which is all that pairs
// them when calls have no ids, and in a turn with nothing else, as Vertex needs.
func appendUser(contents []content, before, turn llm.Message) []content {
	var results, rest []part
	for _, call := range before.Calls {
		result := turn.Results[slices.IndexFunc(turn.Results, func(r llm.Result) bool { return r.CallID == call.ID })]
		answered := &function{Name: wire.SafeName(call.Name), Response: &answer{Output: &result.Text}}
		if result.IsError {
			answered.Response = &answer{Error: &result.Text}
		}
		if before.Native != nil {
			answered.Name = call.Name
			if bytes.Contains(before.Native.Data, []byte(`"id":"`+call.ID+`"`)) {
				answered.ID = call.ID
			}
		}
		results = append(results, part{Result: answered})
		rest = appendImages(rest, result.Images)
	}
	if turn.Text != "" {
		rest = append(rest, part{Text: turn.Text})
	}
	for _, parts := range [][]part{results, appendImages(rest, turn.Images)} {
		if len(parts) > 0 {
			contents = append(contents, content{"user", parts})
		}
	}
	return contents
}

func appendImages(parts []part, images []llm.Image) []part {
	for _, image := range images {
		parts = append(parts, part{Image: &blob{image.MediaType, image.Data}})
	}
	return parts
}
