package responses

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

const (
	functionCall = "function_call"
	customCall   = "custom_tool_call"
)

// customTools holds, by name, the tools that take free text in one request.
type customTools map[string]*llm.FreeText

type customTool struct {
	Type        string   `json:"type"`
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Format      *grammar `json:"format,omitempty"`
}

type grammar struct {
	Type       string `json:"type"`
	Syntax     string `json:"syntax"`
	Definition string `json:"definition"`
}

// customToolsOf returns none for a model before GPT-5, which would refuse them.
func customToolsOf(id string, tools []llm.ToolDefinition) customTools {
	if !strings.HasPrefix(id, "gpt-") || !wire.OpenAIReasons(id) {
		return nil
	}
	custom := customTools{}
	for _, tool := range tools {
		if tool.FreeText != nil {
			custom[tool.Name] = tool.FreeText
		}
	}
	return custom
}

func (c customTools) declare(tool llm.ToolDefinition) any {
	text := c[tool.Name]
	if text == nil {
		return functionTool{Type: "function", Name: tool.Name, Description: tool.Description, Parameters: tool.Schema}
	}
	declared := customTool{Type: "custom", Name: tool.Name, Description: tool.Description}
	if text.Grammar != "" {
		declared.Format = &grammar{Type: "grammar", Syntax: "lark", Definition: text.Grammar}
	}
	return declared
}

func (c customTools) encodeCall(call llm.Call) item {
	encoded := item{CallID: wire.SafeName(call.ID), Name: wire.SafeName(call.Name)}
	arguments := wire.Object(call.Arguments)
	if text := c[call.Name]; text != nil {
		encoded.Type = customCall
		encoded.Input = new(gjson.GetBytes(arguments, gjson.Escape(text.Argument)).String())
	} else {
		encoded.Type = functionCall
		encoded.Arguments = string(arguments)
	}
	return encoded
}

// arguments puts a custom call's text into the JSON that its tool expects.
func (c customTools) arguments(call outputItem) string {
	name := "input"
	if text := c[call.Name]; text != nil {
		name = text.Argument
	}
	data, _ := wire.Marshal(map[string]string{name: call.Input}) // strings always encode
	return string(data)
}

// callType returns how a call of a reply is sent, which its result must match. A
// Native keeps the form that it was written in, whatever the tool is now.
func (c customTools) callType(reply llm.Message, id string) string {
	if reply.Native != nil {
		for _, sent := range gjson.ParseBytes(reply.Native.Data).Array() {
			if sent.Get("call_id").Str == id {
				return sent.Get("type").Str
			}
		}
	}
	for _, call := range reply.Calls {
		if call.ID == id && c[call.Name] != nil {
			return customCall
		}
	}
	return functionCall
}
