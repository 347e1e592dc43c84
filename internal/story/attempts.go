package story

import (
	"fmt"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
)

// Attempts returns a step for a model that holds a conversation for each script, side by side.
// Each goes on from wherever its history stands, also in a resumed run, and repeats its last step.
func Attempts(scripts ...[]llmtest.Step) llmtest.Step {
	var mu sync.Mutex
	begun := 0
	return func(request llm.Request) (llm.Response, error) {
		script, done := -1, 0
		for _, message := range request.Messages {
			if message.Role == llm.Assistant && script < 0 {
				_, _ = fmt.Fscanf(strings.NewReader(message.Text), "Script %d", &script)
			}
			if len(message.Results) > 0 && !message.Results[0].IsError {
				done++
			}
		}
		if script < 0 {
			mu.Lock()
			script = begun % len(scripts)
			begun++
			mu.Unlock()
		}
		steps := scripts[script]
		return llmtest.Together(llmtest.Say(fmt.Sprint("Script ", script)), steps[min(done, len(steps)-1)])(request)
	}
}

// ProvenFix returns the steps that write add.sh and a test of some sums, such as "2 2 4", and then finish.
func ProvenFix(code string, sums ...string) []llmtest.Step {
	test := fmt.Sprintf("echo 1..%d\n", len(sums))
	for i, sum := range sums {
		const line = `set -- %[1]s; test "$(sh add.sh $1 $2)" = $3 && echo "ok %[2]d - sum %[1]s" || ` +
			`{ echo "not ok %[2]d - sum %[1]s"; failed=1; }` + "\n"
		test += fmt.Sprintf(line, sum, i+1)
	}
	return []llmtest.Step{
		llmtest.Together(Write("add.sh", code), Write("test/add_test.sh", test+"exit $failed\n")),
		llmtest.Call("finish", map[string]any{"summary": "It adds now.", "test_command": "sh test/add_test.sh"}),
	}
}
