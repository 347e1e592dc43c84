package server_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/server"
	"github.com/issueresolver/issue-resolver/agentcore/server/api"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

func TestAClientChoosesAModelButNeverWhereItsKeyGoes(t *testing.T) {
	t.Parallel()
	provider := fakemodel.Start(llmtest.New().ThenAlways(llmtest.Say("done")))
	defer provider.Close()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a client's endpoint was called") }))
	defer elsewhere.Close()
	own := provider.Spec(llm.Messages)
	r := newRig(t, nil, func(c *server.Config) { c.Model = own })

	theirs := llm.Spec{Model: own.Model, BaseURL: elsewhere.URL}
	for _, asked := range []llm.Spec{
		theirs, {BaseURL: elsewhere.URL}, {Fallback: &theirs}, {Vision: &theirs}, {Summary: &llm.Spec{Fallback: &theirs}},
		{Model: "ollama/qwen", BaseURL: elsewhere.URL}, {Model: "openai/gpt-5", BaseURL: own.BaseURL}, {Region: "elsewhere"},
	} {
		if _, err := r.NewConversation(t.Context(), agentcore.Spec{Model: asked}); codeOf(err) != api.Invalid {
			t.Errorf("%+v: got %v", asked, err)
		}
	}
	for asked, want := range map[llm.Spec]string{{}: own.Model, own: own.Model, {Model: "anthropic/claude-haiku-4-5"}: "anthropic/claude-haiku-4-5"} {
		c := r.converse(agentcore.Spec{Model: asked})
		ends(t, event.Finished, "")(c.Ask(t.Context(), "go"))
		same(t, want, c.Events()[0].Payload.(event.Briefing).Model)
	}
}
