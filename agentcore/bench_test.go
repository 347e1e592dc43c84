package agentcore_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// BenchmarkConversation times whole conversations of one kind of step.
func BenchmarkConversation(b *testing.B) {
	const passing = `awk 'BEGIN { for (n = 0; n < 2000; n++) printf "=== RUN   TestCase%d_%%d\n--- PASS: TestCase%[1]d_%%d (0.01s)\n", n, n }'`
	for _, work := range []struct {
		name, command string
		steps, window int
	}{
		{"quiet", "echo %d", 35, 200_000},
		{"quiet", "echo %d", 350, 200_000},
		{"passing-tests", passing, 35, 200_000},
		{"condensing", "seq %d 1500 | sort -R", 35, 16_000},
		{"condensing", "seq %d 1500 | sort -R", 350, 16_000},
	} {
		b.Run(fmt.Sprint(work.name, "/", work.steps), func(b *testing.B) {
			local := must(workspace.NewLocal(b.TempDir()))
			defer local.Close()
			for b.Loop() {
				step := 0
				model := llmtest.New().WithInfo(llm.Info{ContextWindow: work.window, MaxOutputTokens: 2000}).ThenAlways(func(request llm.Request) (llm.Response, error) {
					if request.Purpose != "" || step == work.steps {
						return llmtest.Say("Done.")(request)
					}
					step++
					return bash(fmt.Sprintf(work.command, step))(request)
				})
				agent := scripted(agentcore.Spec{Limits: agentcore.Limits{MaxIterations: 1000}}, model)
				conversation := must(agentcore.NewConversation(b.Context(), agent, agentcore.WithWorkspace(local)))
				conversation.Secrets().Hide("sk-a-model-key-0123456789")
				if state, err := conversation.Ask(b.Context(), "Go."); errors.Join(err, conversation.Close()) != nil || state.Answer != "Done." {
					b.Fatal(state, err)
				}
			}
		})
	}
}
