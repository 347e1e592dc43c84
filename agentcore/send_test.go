package agentcore_test

import (
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
)

func TestARunStartsWhileSendHasNotReturned(t *testing.T) {
	t.Parallel()
	model := llmtest.New(llmtest.Say("Done."))
	conversation := converse(t, t.TempDir(), scripted(agentcore.Spec{}, model))
	var state agentcore.State
	var failure error
	conversation.Subscribe(func(e event.Event) {
		if _, sent := e.Payload.(event.Message); sent {
			state, failure = conversation.Run(t.Context())
		}
	})
	if err := conversation.Send("Go."); err != nil {
		t.Fatal(err)
	}
	if failure != nil || state.Answer != "Done." {
		t.Errorf("%+v, %v", state, failure)
	}
}

func TestSendsNeverMakeALoneRunFail(t *testing.T) {
	t.Parallel()
	model := llmtest.New().ThenAlways(llmtest.Say("Done."))
	conversation := converse(t, t.TempDir(), scripted(agentcore.Spec{}, model))
	must(conversation.Ask(t.Context(), "Go."))
	for range 50 {
		sent := make(chan error)
		go func() { sent <- conversation.Send("More.") }()
		_, err := conversation.Run(t.Context())
		if failed := <-sent; err != nil || failed != nil {
			t.Fatalf("Run gave %v, and Send %v", err, failed)
		}
	}
}
