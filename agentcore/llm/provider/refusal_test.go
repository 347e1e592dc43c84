package provider_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

func TestASafetyBlockIsNeitherRetriedNorSentToAnotherModel(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		api    llm.API
		fault  fakemodel.Fault
		reason string
	}{
		"in a stream":      {llm.Responses, fakemodel.Fault{Kind: llm.Refused, After: true}, "(cyber_policy): This request was flagged"},
		"in a chat stream": {llm.Chat, fakemodel.Fault{Kind: llm.Refused, After: true}, "cyber_policy"},
		"as a status":      {llm.Responses, fakemodel.Fault{Kind: llm.Refused}, "cyber_policy"},
		"by Anthropic":     {llm.Messages, fakemodel.Fault{Kind: llm.Refused, After: true}, "Output blocked"},
		"as forbidden":     {llm.Responses, fakemodel.Fault{Status: 403, Body: `{"error":{"code":"bio_policy","message":"No."}}`}, "bio_policy"},
		"by Azure":         {llm.Responses, fakemodel.Fault{Status: 400, Body: `{"error":{"code":"content_filter","message":"No."}}`}, "content_filter"},
		"a failed response": {llm.Responses, fakemodel.Fault{
			Status: 200, Body: `data: {"type":"response.failed","response":{"error":{"code":"misalignment_policy_violation"}}}` + "\n\n",
		}, "misalignment_policy_violation"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.api, runs(4)...)
			r.spec.Fallback, r.spec.Summary = new(r.server.Spec(llm.Gemini)), new(r.server.Spec(c.api))
			for _, r.request.Purpose = range []string{"", llm.PurposeSummary} {
				r.server.Inject(c.fault)
				r.fails(llm.Refused, c.reason)
			}
			r.expect(2, 0)
		})
	}
}

func TestOnlyGeminisSafetyReasonsAreRefusals(t *testing.T) {
	t.Parallel()
	p := newPlayer(t)
	finish := func(reason string) string {
		return `{"candidates":[{"content":{"parts":[{"text":"So"}]},"finishReason":"` + reason + `"}]}`
	}
	for stream, want := range map[string]string{
		finish("PROHIBITED_CONTENT"):                     "refused PROHIBITED_CONTENT",
		`{"promptFeedback":{"blockReason":"JAILBREAK"}}`: "refused JAILBREAK",
		finish("CONTINUATION"):                           "truncated",
		finish("MISSING_THOUGHT_SIGNATURE"):              "invalid",
	} {
		response, err := p.play(t, llm.Gemini, stream).Complete(t.Context(), task())
		if got := strings.TrimSpace(string(response.Stop) + " " + response.Refusal + string(llm.KindOf(err))); got != want {
			t.Errorf("%s: got %q", stream, got)
		}
	}
}
