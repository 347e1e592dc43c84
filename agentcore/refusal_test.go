package agentcore_test

import (
	"context"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

func TestTheCallsOfARefusedReplyDoNotRun(t *testing.T) {
	t.Parallel()
	refused := func(request llm.Request) (llm.Response, error) {
		response, err := llmtest.Together(llmtest.Say("Withdrawn."), llmtest.Call("probe", "{}"))(request)
		response.Stop, response.Refusal = llm.StopRefused, "It could do harm."
		return response, err
	}
	for api, reason := range map[llm.API]string{
		llm.Messages: "cyber: It could do harm.", llm.Responses: "content_filter", llm.Chat: "content_filter", llm.Gemini: "SAFETY",
	} {
		script := llmtest.New(refused, llmtest.Say("Done."))
		server := fakemodel.Start(script)
		t.Cleanup(server.Close)
		tripwire := probe{run: func(context.Context, string) (string, error) {
			t.Errorf("%s: the call ran", api)
			return "", nil
		}}
		agent := must(agentcore.NewAgent(agentcore.Spec{Model: server.Spec(api)}, agentcore.WithTool(tripwire)))
		conversation := converse(t, t.TempDir(), agent)
		state, err := conversation.Ask(t.Context(), "Go.")
		wantStatus(t, state, event.Error, "refused")
		if llm.KindOf(err) != llm.Refused || !strings.HasSuffix(state.Detail, reason) || state.Cost == 0 {
			t.Errorf("%s: %+v, %v", api, state, err)
		}
		if _, err := conversation.Run(t.Context()); err == nil || len(server.Exchanges()) != 1 {
			t.Errorf("%s: it was asked again", api)
		}

		wantStatus(t, must(conversation.Ask(t.Context(), "Do something else.")), event.Finished, "")
		if seen := script.Requests()[1].Messages; len(seen) != 1 || len(server.Rejections()) > 0 {
			t.Errorf("%s: the model then saw %+v", api, seen)
		}
	}
}
