package files_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

func TestAGPTModelWritesAPatchAsFreeText(t *testing.T) {
	t.Parallel()
	const patch = "*** Begin Patch\n*** Update File: f\n@@\n-a\n+\"b\"\n*** End Patch\n"
	script := llmtest.New(llmtest.Call("apply_patch", args{"input": patch}), llmtest.Say("Done."))
	server := fakemodel.Start(script)
	defer server.Close()
	agent, err := agentcore.NewAgent(agentcore.Spec{
		Model: server.Spec(llm.Responses),
		Tools: []tool.Spec{{Name: "apply_patch"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	env := tooltest.Env(t, map[string]string{"f": "a\n"})
	conversation, err := agentcore.NewConversation(t.Context(), agent, agentcore.WithWorkspace(env.Workspace))
	if err != nil {
		t.Fatal(err)
	}
	defer conversation.Close()
	if _, err := conversation.Ask(t.Context(), "Change f."); err != nil {
		t.Fatal(err)
	}
	expectFile(t, env, "f", "\"b\"\n")
	if received := script.Requests()[0].Tools[0].FreeText; received == nil || !strings.Contains(received.Grammar, "Begin Patch") {
		t.Errorf("the API was given %+v", received)
	}
}
