package fakemodel_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/llm/provider"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

// secondRequest returns a valid request that replays one signed call.
func secondRequest(t *testing.T, server *fakemodel.Server, api llm.API) fakemodel.Exchange {
	spec, err := provider.FromEnv(func(name string) string { return server.Env(api)[name] })
	if err != nil {
		t.Fatal(err)
	}
	model, err := provider.Open(spec)
	if err != nil {
		t.Fatal(err)
	}
	request := llm.Request{System: "Rules.", Messages: []llm.Message{{Role: llm.User, Text: "Task."}}}
	for range 2 {
		response, err := model.Complete(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		result := llm.Result{CallID: response.Message.Calls[0].ID, Text: "Output."}
		request.Messages = append(request.Messages, response.Message, llm.Message{Role: llm.User, Results: []llm.Result{result}})
	}
	return server.Exchanges()[1]
}

func TestTamperedRequestsAreRefused(t *testing.T) {
	const mark = `{"type":"text","text":"","cache_control":{"type":"ephemeral"}},`
	long := strings.Repeat("x", 700_000)
	for api, c := range map[llm.API]struct {
		route string
		edits [][3]string // old, new, and the reason for refusing it
	}{
		llm.Messages: {"/v1/messages", [][3]string{
			{`"tool_use_id":"`, `"tool_use_id":"x`, "has no result"},
			{"Task.", "Other.", "different conversation"},
			{"Rules.", "Other.", "different conversation"},
			{`"signature":`, `"name":`, "invalid `signature`"},
			{`"system":[`, `"system":[` + mark + mark, "maximum of 4"},
			{`{"type":"tool_result"`, `{"type":"text","text":"First."},{"type":"tool_result"`, "directly after"},
			{`"stream"`, `"top_x":1,"stream"`, "unknown field"},
			{"Output.", long, "maximum"},
		}},
		llm.Responses: {"/v1/responses", [][3]string{
			{`"function_call_output","call_id":"`, `"function_call_output","call_id":"x`, "no function_call found"},
			{`"encrypted_content":`, `"name":`, "could not be verified"},
			{`"type":"reasoning"`, `"type":"other"`, "required 'reasoning' item"},
			{"Output.", long, "maximum"},
		}},
		llm.Chat: {"/v1/chat/completions", [][3]string{
			{`"tool_call_id":"`, `"tool_call_id":"x`, "has no result"},
			{"Task.", "Other.", "different conversation"},
			{`"signature":`, `"format":`, "invalid `signature`"},
			{`"role":"system","content":[`, `"role":"system","content":[` + mark + mark, "maximum of 4"},
			{"Output.", long, "maximum"},
		}},
		llm.Gemini: {"/v1beta/models/gemini-3.1-pro-preview:streamGenerateContent?alt=sse", [][3]string{
			{`"functionResponse":{"name":"`, `"functionResponse":{"name":"x`, "must match"},
			{`"thoughtSignature":"`, `"thoughtSignature":"x`, "corrupted"},
			{`"},"thoughtSignature":`, `"}},{"text":"","thoughtSignature":`, "missing a thought_signature"},
			{"Output.", long, "maximum"},
		}},
	} {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			server := fakemodel.Start(llmtest.New().ThenAlways(llmtest.Call("bash", nil)))
			defer server.Close()
			valid := secondRequest(t, server, api)
			for i, edit := range c.edits {
				request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+c.route, strings.NewReader(strings.Replace(string(valid.Body), edit[0], edit[1], 1)))
				request.Header = valid.Header
				response, err := http.DefaultClient.Do(request)
				if err != nil {
					t.Fatal(err)
				}
				response.Body.Close()
				if reasons := server.Rejections(); response.StatusCode != http.StatusBadRequest || len(reasons) != i+1 || !strings.Contains(reasons[i], edit[2]) {
					t.Fatalf("editing %s gave %s and %q, want %q", edit[0], response.Status, reasons, edit[2])
				}
			}
		})
	}
}
