package fakemodel

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// geminiFormat gives calls no ids, as Gemini often does, so the script sees ids
// that the server makes up from their positions.
type geminiFormat struct{}

type geminiBody struct {
	Contents          []geminiContent
	SystemInstruction geminiContent
	GenerationConfig  struct {
		MaxOutputTokens int
		ThinkingConfig  object
	}
	Tools []struct {
		FunctionDeclarations []struct {
			Name, Description string
			Schema            json.RawMessage `json:"parametersJsonSchema"`
		}
	}
}

type geminiContent struct {
	Role  string
	Parts []geminiPart
}

type geminiPart struct {
	Text             *string
	ThoughtSignature string
	InlineData       *struct{ MimeType, Data string }
	FunctionCall     *struct {
		Name string
		Args json.RawMessage
	}
	FunctionResponse *struct {
		Name     string
		Response struct{ Output, Error *string }
	}
}

func (geminiFormat) api() llm.API                  { return llm.Gemini }
func (geminiFormat) key(header http.Header) string { return header.Get("X-Goog-Api-Key") }

func (geminiFormat) decode(r *http.Request, data []byte) (*transcript, error) {
	var body geminiBody
	if err := decodeStrictly(data, &body); err != nil {
		return nil, err
	}
	model, streamed := strings.CutSuffix(r.PathValue("call"), ":streamGenerateContent")
	if !streamed || r.URL.Query().Get("alt") != "sse" {
		return nil, errors.New("streamGenerateContent and alt=sse are required")
	}
	t := &transcript{model: model, Request: llm.Request{MaxOutputTokens: body.GenerationConfig.MaxOutputTokens}}
	for _, part := range body.SystemInstruction.Parts {
		if part.Text != nil {
			t.System += *part.Text
		}
	}
	for _, tool := range body.Tools {
		for _, function := range tool.FunctionDeclarations {
			t.declare(function.Name, function.Description, function.Schema)
		}
	}
	for i, content := range body.Contents {
		role, known := map[string]llm.Role{"user": llm.User, "model": llm.Assistant}[content.Role]
		if !known || len(content.Parts) == 0 {
			return nil, fmt.Errorf("contents[%d] needs a role and parts", i)
		}
		for _, part := range content.Parts {
			if err := part.addTo(t, role); err != nil {
				return nil, fmt.Errorf("contents[%d]: %w", i, err)
			}
		}
	}
	return t, nil
}

func (p geminiPart) addTo(t *transcript, role llm.Role) error {
	message, position := t.turn(role), len(t.Messages)-1
	signed := p.ThoughtSignature == sign(t.model) || p.ThoughtSignature == "skip_thought_signature_validator"
	switch {
	case p.ThoughtSignature != "" && !signed:
		return errors.New("corrupted thought signature")
	case p.Text != nil:
		t.say(role, *p.Text)
		return nil
	case p.InlineData != nil && p.InlineData.MimeType != "image/gif":
		return t.image(&message.Images, p.InlineData.MimeType, p.InlineData.Data)
	case p.FunctionCall != nil && len(message.Calls) == 0 && !signed:
		return errors.New("function call is missing a thought_signature")
	case p.FunctionCall != nil:
		if p.FunctionCall.Args == nil {
			p.FunctionCall.Args = []byte("{}")
		}
		id := fmt.Sprintf("gemini_%d_%d", position, len(message.Calls))
		return t.call(id, p.FunctionCall.Name, string(p.FunctionCall.Args))
	case p.FunctionResponse != nil && position > 0:
		calls, n := t.Messages[position-1].Calls, len(message.Results)
		if n >= len(calls) || calls[n].Name != p.FunctionResponse.Name {
			return errors.New("function responses must match the function calls in number and order")
		}
		response := p.FunctionResponse.Response
		if response.Error != nil {
			return t.result(llm.Result{CallID: calls[n].ID, Text: *response.Error, IsError: true})
		} else if response.Output != nil {
			return t.result(llm.Result{CallID: calls[n].ID, Text: *response.Output})
		}
	}
	return errors.New("a part must have one field of data, of a supported kind")
}

func (geminiFormat) events(t *transcript, response llm.Response) []object {
	usage, stop := response.Usage, stopWord(response, "STOP", "STOP", "MAX_TOKENS", "SAFETY")
	var parts []object
	for _, piece := range halves(response.Message.Text) {
		parts = append(parts, object{"text": piece})
	}
	signature := object{"thoughtSignature": sign(t.model)}
	for _, call := range response.Message.Calls {
		var arguments object
		_ = json.Unmarshal([]byte(call.Arguments), &arguments) // this API cannot carry broken JSON
		signature["functionCall"] = object{"name": call.Name, "args": arguments}
		parts, signature = append(parts, signature), object{}
	}
	signature["text"] = ""
	var events []object
	for i, part := range append(parts, signature) {
		candidate := object{"content": object{"role": "model", "parts": []object{part}}}
		counted := object{"promptTokenCount": usage.Prompt(), "cachedContentTokenCount": usage.CacheRead}
		if i == len(parts) {
			candidate["finishReason"] = stop
			counted["thoughtsTokenCount"], counted["candidatesTokenCount"] = usage.Output/2, usage.Output-usage.Output/2
		}
		events = append(events, object{"candidates": []object{candidate}, "usageMetadata": counted})
	}
	return events
}

func (geminiFormat) failure(kind llm.ErrorKind, message string) (int, object) {
	status, failure := http.StatusBadRequest, object{"status": "INVALID_ARGUMENT", "message": message}
	switch kind {
	case llm.TooLong:
		failure["message"] = "The input token count exceeds the maximum number of tokens allowed: " + message
	case llm.Unauthorized:
		failure["message"], failure["details"] = "API key not valid.", []object{{"reason": "API_KEY_INVALID"}}
	case llm.NoCredit:
		status, failure = http.StatusTooManyRequests, object{
			"status": "RESOURCE_EXHAUSTED", "message": "You exceeded your current quota.",
			"details": []object{{"violations": []object{{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}}}},
		}
	case llm.Unavailable:
		status = http.StatusServiceUnavailable
		failure = object{"status": "UNAVAILABLE", "message": "The model is overloaded."}
	}
	failure["code"] = status
	return status, object{"error": failure}
}
