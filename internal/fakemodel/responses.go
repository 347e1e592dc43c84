package fakemodel

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// openAIFormat is what OpenAI's two APIs share.
type openAIFormat struct{}

func (openAIFormat) key(header http.Header) string {
	return strings.TrimPrefix(header.Get("Authorization"), "Bearer ")
}

func (openAIFormat) failure(kind llm.ErrorKind, message string) (int, object) {
	status, failure := http.StatusBadRequest, object{"type": "invalid_request_error", "message": message, "code": nil}
	switch kind {
	case llm.TooLong:
		failure["code"] = "context_length_exceeded"
	case llm.Unauthorized:
		status = http.StatusUnauthorized
		failure["code"], failure["message"] = "invalid_api_key", "Incorrect API key provided."
	case llm.NoCredit:
		status, failure = http.StatusTooManyRequests, object{
			"type": "insufficient_quota", "code": "credit_balance_exhausted",
			"message": "You have no credits remaining.",
		}
	case llm.Refused: // inside a stream it has no type
		failure = object{"code": "cyber_policy", "message": "This request was flagged for possible cybersecurity risk."}
	case llm.Unavailable:
		status = http.StatusServiceUnavailable
		failure = object{"type": "server_error", "message": "The server is overloaded."}
	}
	return status, object{"error": failure}
}

type responsesFormat struct{ openAIFormat }

type responsesBody struct {
	Model, Instructions string
	MaxTokens           int `json:"max_output_tokens"`
	Stream              bool
	Store               *bool
	Include             []string
	Reasoning           struct{ Effort string }
	CacheKey            string `json:"prompt_cache_key"`
	Input               []responsesItem
	Tools               []responsesTool
}

type responsesTool struct {
	Type, Name, Description string
	Parameters              json.RawMessage
	Strict                  *bool
	Format                  *struct{ Type, Syntax, Definition string }
}

// CustomArgument is the argument in which a scripted model reads and writes the
// text of a custom tool's call. The API itself has no name for it.
const CustomArgument = "input"

func (tool responsesTool) definition(model string) (llm.ToolDefinition, error) {
	definition := llm.ToolDefinition{Name: tool.Name, Description: tool.Description, Schema: tool.Parameters}
	switch {
	case tool.Type == "function" && tool.Strict == nil:
		return definition, errors.New("without strict: false, every optional argument becomes required")
	case tool.Type == "function" && tool.Format == nil:
		return definition, nil
	case tool.Type != "custom" || tool.Parameters != nil || tool.Strict != nil:
		return definition, fmt.Errorf("the tool %s is not valid", tool.Name)
	case !strings.HasPrefix(model, "gpt-") || model < "gpt-5":
		return definition, fmt.Errorf("invalid value 'custom': %s takes only function tools", model)
	}
	definition.FreeText = &llm.FreeText{Argument: CustomArgument}
	if format := tool.Format; format != nil {
		if format.Type != "grammar" || format.Syntax != "lark" || !strings.Contains(format.Definition, "start:") {
			return definition, errors.New("invalid lark grammar")
		}
		definition.FreeText.Grammar = format.Definition
	}
	return definition, nil
}

type responsesItem struct {
	Type, ID, Status, Phase, Name, Arguments string
	Role                                     llm.Role
	CallID                                   string `json:"call_id"`
	Encrypted                                string `json:"encrypted_content"`
	Input                                    *string
	Summary                                  []object
	Content, Output                          parts[responsesPart]
}

type responsesPart struct {
	Type, Text, Detail string
	ImageURL           string `json:"image_url"`
	Annotations        []object
}

func (responsesFormat) api() llm.API { return llm.Responses }

func (responsesFormat) decode(_ *http.Request, data []byte) (*transcript, error) {
	var body responsesBody
	if err := decodeStrictly(data, &body); err != nil {
		return nil, err
	}
	if !body.Stream || body.Store == nil || *body.Store || body.MaxTokens < 16 || len(body.CacheKey) > 64 {
		return nil, errors.New("stream, store: false, 16 or more max_output_tokens " +
			"and a cache key of at most 64 bytes are required")
	}
	if body.Reasoning.Effort == "none" && strings.HasPrefix(body.Model, "gpt-6.") {
		return nil, errors.New("unsupported value: 'reasoning.effort' does not support 'none' with this model")
	}
	t := &transcript{model: body.Model, Request: llm.Request{
		System: body.Instructions, MaxOutputTokens: body.MaxTokens, CacheKey: body.CacheKey,
	}}
	for _, tool := range body.Tools {
		definition, err := tool.definition(body.Model)
		if err != nil {
			return nil, err
		}
		t.Tools = append(t.Tools, definition)
	}
	reasoned := false
	callTypes := map[string]string{}
	for i, item := range body.Input {
		callType, isOutput := strings.CutSuffix(item.Type, "_output")
		if isOutput && callTypes[item.CallID] != callType {
			return nil, fmt.Errorf("no %s found for the output with call_id %s", callType, item.CallID)
		}
		callTypes[item.CallID] = item.Type
		if item.Type == "reasoning" && (i+1 == len(body.Input) || body.Input[i+1].ID == "") {
			return nil, fmt.Errorf("item %s of type 'reasoning' was provided without its required following item",
				item.ID)
		}
		reasoned = item.Type == "reasoning" || reasoned && item.ID != ""
		if item.ID != "" && !reasoned {
			return nil, fmt.Errorf("item %s was provided without its required 'reasoning' item", item.ID)
		}
		if err := item.addTo(t); err != nil {
			return nil, fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	return t, nil
}

func (item responsesItem) addTo(t *transcript) error {
	switch {
	case item.Type == "reasoning" && item.Summary != nil && item.Encrypted == sign(t.model, item.ID):
		return nil
	case item.Type == "reasoning":
		return errors.New("the encrypted content could not be verified")
	case item.Type == "function_call" && isName(item.Name) && len(item.CallID) <= 64:
		return t.call(item.CallID, item.Name, item.Arguments)
	case item.Type == "custom_tool_call" && isName(item.Name) && item.Input != nil && item.Arguments == "":
		return t.call(item.CallID, item.Name, marshal(object{CustomArgument: *item.Input}))
	case item.Type == "function_call_output" || item.Type == "custom_tool_call_output":
		result := llm.Result{CallID: item.CallID}
		if err := readResponsesParts(t, item.Output, &result.Text, &result.Images); err != nil {
			return err
		}
		return t.result(result)
	case item.Role != "" && (item.ID == "" || item.Phase != ""):
		var text string
		err := readResponsesParts(t, item.Content, &text, &t.turn(item.Role).Images)
		t.say(item.Role, text)
		return err
	}
	return fmt.Errorf("this %q item is not valid", item.Type)
}

func readResponsesParts(t *transcript, content parts[responsesPart], text *string, images *[]llm.Image) error {
	*text = content.text
	for _, part := range content.list {
		*text += part.Text
		if part.Type == "input_image" {
			if err := t.imageURL(images, part.ImageURL); err != nil {
				return err
			}
		}
	}
	return nil
}

func (responsesFormat) events(t *transcript, response llm.Response) []object {
	id := fmt.Sprintf("rs_%d", len(t.Messages))
	items := []object{{"type": "reasoning", "id": id, "summary": []object{}, "encrypted_content": sign(t.model, id)}}
	if text := response.Message.Text; text != "" {
		items = append(items, object{
			"type": "message", "id": "msg_" + id, "role": "assistant", "status": "completed",
			"phase":   stopWord(response, "final_answer", "commentary", "commentary", "final_answer"),
			"content": []object{{"type": "output_text", "text": text, "annotations": []object{}}},
		})
	}
	for _, call := range response.Message.Calls {
		items = append(items, callItem(t, call))
	}
	created := object{"status": "in_progress", "output": []object{}, "error": nil, "usage": nil}
	events := []object{{"type": "response.created", "response": created}}
	for i, item := range items { // an item is incomplete when it is added
		added := object{"type": item["type"], "id": item["id"]}
		events = append(events,
			object{"type": "response.output_item.added", "output_index": i, "item": added},
			object{"type": "response.output_item.done", "output_index": i, "item": item})
	}
	usage := response.Usage
	whole := object{"status": "completed", "output": items, "usage": object{
		"input_tokens": usage.Prompt(), "output_tokens": usage.Output,
		"input_tokens_details": object{"cached_tokens": usage.CacheRead, "cache_write_tokens": usage.CacheWrite},
	}}
	if reason := stopWord(response, "", "", "max_output_tokens", "content_filter"); reason != "" {
		whole["status"], whole["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	return append(events, object{"type": fmt.Sprint("response.", whole["status"]), "response": whole})
}

// callItem writes a call of a custom tool as the text of its only argument.
func callItem(t *transcript, call llm.Call) object {
	item := object{"id": "fc_" + call.ID, "status": "completed", "call_id": call.ID, "name": call.Name}
	custom := slices.ContainsFunc(t.Tools, func(tool llm.ToolDefinition) bool {
		return tool.Name == call.Name && tool.FreeText != nil
	})
	if custom {
		item["type"] = "custom_tool_call"
		item["input"] = gjson.Get(call.Arguments, "@values.0").Str
	} else {
		item["type"] = "function_call"
		item["arguments"] = call.Arguments
	}
	return item
}
