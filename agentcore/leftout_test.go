package agentcore_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/skill"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/workspacetest"
)

func TestRulesThatWouldFillTheContextAreNamedOnce(t *testing.T) {
	t.Parallel()
	var spec agentcore.Spec
	for _, name := range []string{"first", "second"} {
		rule := skill.Skill{Name: name, Text: strings.Repeat("x", 50_000), Paths: []string{"*.go"}}
		spec.Skills.Skills = append(spec.Skills.Skills, rule)
	}
	model := llmtest.New(
		llmtest.Call("read", map[string]any{"path": "a.go"}),
		llmtest.Call("read", map[string]any{"path": "b.go"}),
		llmtest.Say("Done."),
	)
	agent := must(agentcore.NewAgent(spec, agentcore.WithModel(model)))
	conversation := must(agentcore.NewConversation(t.Context(), agent, agentcore.WithWorkspace(workspacetest.Local(t))))
	defer conversation.Close()
	must(conversation.Ask(t.Context(), "Look."))

	var got []string
	for _, e := range conversation.Events() {
		if message, ok := e.Payload.(event.Message); ok && message.Cause != "" {
			got = append(got, message.Cause)
		} else if note, ok := e.Payload.(event.Note); ok && note.Topic == intercept.TopicLeftOut {
			got = append(got, note.Text)
		}
	}
	if want := "second: one call brings up at most 96000 bytes, context:skill:first"; strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
}
