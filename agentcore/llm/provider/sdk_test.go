package provider_test

import (
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"
	"google.golang.org/genai"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

// geminiBody is a request of Gemini's API, which its SDK has only in parts.
type geminiBody struct {
	Contents []*genai.Content        `json:"contents"`
	System   *genai.Content          `json:"systemInstruction"`
	Tools    []*genai.Tool           `json:"tools"`
	Config   *genai.GenerationConfig `json:"generationConfig"`
}

// responsesBody decodes each input item by its own type, since the SDK's union
// of them can only be encoded.
type responsesBody struct{ responses.ResponseNewParams }

func (b *responsesBody) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, &b.ResponseNewParams)
	b.Input = responses.ResponseNewParamsInputUnion{}
	for _, raw := range gjson.GetBytes(data, "input").Array() {
		var item responses.ResponseInputItemUnionParam
		variants := map[string]any{
			"": &item.OfMessage, "reasoning": &item.OfReasoning, "function_call": &item.OfFunctionCall, "function_call_output": &item.OfFunctionCallOutput,
			"custom_tool_call": &item.OfCustomToolCall, "custom_tool_call_output": &item.OfCustomToolCallOutput,
		}
		err = errors.Join(err, json.Unmarshal([]byte(raw.Raw), variants[raw.Get("type").Str]))
		b.Input.OfInputItemList = append(b.Input.OfInputItemList, item)
	}
	return err
}

// plainly writes two shorthands of the APIs one way: null for no content, and a
// string for a result's single text block.
func plainly(fields map[string]any) map[string]any {
	fields = maps.Clone(fields)
	if text, ok := fields["content"].(string); ok && fields["type"] == "tool_result" {
		fields["content"] = []any{map[string]any{"type": "text", "text": text}}
	} else if fields["content"] == nil {
		delete(fields, "content")
	}
	return fields
}

// The adapters write bodies from structs of their own. A field that the maker's
// SDK does not have, or has in another form, does not survive a trip through it.
func TestBodiesFitTheMakersOwnTypes(t *testing.T) {
	t.Parallel()
	for spec, parameters := range map[llm.Spec]any{
		{Model: "claude-sonnet-4-6"}:      new(anthropic.MessageNewParams),
		{Model: "claude-sonnet-4-5"}:      new(anthropic.MessageNewParams),
		{Model: "gpt-5.4"}:                new(responsesBody),
		{Model: "gpt-5", API: llm.Chat}:   new(openai.ChatCompletionNewParams),
		{Model: "gemini-3.1-pro-preview"}: new(geminiBody),
		{Model: "gemini-2.5-pro"}:         new(geminiBody),
	} {
		t.Run(spec.Model, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "", llmtest.Together(llmtest.Say("Looking."), run("ls"), run("pwd")), llmtest.Say("Which?"), patches(1)[0], run("id"), run("id"))
			r.request.Tools = append(r.request.Tools, patchTool())
			r.spec, r.spec.BaseURL, r.spec.APIKey, r.spec.Effort = spec, r.server.URL, fakemodel.Key, "high"
			r.request.Messages[0].Images = []llm.Image{picture(1)}
			r.step(picture(2))
			r.step()
			for i := range r.request.Messages { // as after condensing
				r.request.Messages[i].Native = nil
			}
			r.request.Messages[2].Results[1].IsError = true
			r.step()
			r.request.Messages[5].Native = nil
			r.step()
			r.expect(4, 0)

			var sent, kept map[string]any
			// The SDK holds the placeholder as bytes, and writes those in the other base64 alphabet.
			body := []byte(strings.ReplaceAll(r.lastBody(), "skip_thought_signature_validator", "c2tpcA=="))
			for _, err := range []error{json.Unmarshal(body, &sent), json.Unmarshal(body, parameters), json.Unmarshal([]byte(toJSON(parameters)), &kept)} {
				if err != nil {
					t.Fatal(err)
				}
			}
			delete(sent, "stream") // the SDKs add it by the method that is called
			if diff := cmp.Diff(sent, kept, cmp.Transformer("plainly", plainly)); diff != "" {
				t.Errorf("-sent +kept by the SDK:\n%s", diff)
			}
		})
	}
}
