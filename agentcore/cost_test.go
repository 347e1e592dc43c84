package agentcore_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

// caching reads this many words at each step until it is told to wrap up. It is
// billed as Anthropic bills, and its cache is cold at every nth step.
func caching(words, nth int) llmtest.Step {
	steps, cached := 0, 0
	return func(request llm.Request) (llm.Response, error) {
		steps++
		step := llmtest.Call("probe", map[string]int{"n": words + steps})
		if len(request.Tools) == 0 {
			step = llmtest.Say(strings.Repeat("note ", 1000))
		} else if strings.Contains(request.Messages[len(request.Messages)-1].Text, "near the max-cost") {
			step = llmtest.Say("Done.")
		}
		response, err := step(request)
		prompt := llm.EstimateTokens(request)
		if prompt < cached || steps%nth == 0 {
			cached = 0
		}
		response.Usage = llm.Usage{CacheRead: cached, CacheWrite: prompt - cached, Output: 500}
		cached = prompt
		if len(request.Tools) == 0 {
			cached = 0
		}
		return response, err
	}
}

func TestARunSpendsNearlyAllOfMaxCostAndNoMore(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		model      string
		words, nth int
	}{
		{"claude-sonnet-5-6", 3000, 1000},
		{"claude-sonnet-5-6", 3000, 9},
		{"claude-opus-5-6", 1500, 1000},
		{"claude-opus-5-6", 4000, 1000},
		{"claude-sonnet-5-6", 3000, 1},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			server := fakemodel.Start(llmtest.New().WithInfo(llm.Info{}).ThenAlways(caching(c.words, c.nth)))
			defer server.Close()
			spec := agentcore.Spec{Model: server.Spec(llm.Messages), Limits: agentcore.Limits{MaxCost: 5}}
			spec.Model.Model = c.model
			state := must(converse(t, t.TempDir(), must(agentcore.NewAgent(spec, agentcore.WithTool(wordy)))).Ask(t.Context(), "Go."))
			t.Logf("%d steps, %s", state.Steps, state.Dollars())
			if state.Status != event.Finished || state.Cost < 4.7 || state.Cost > 5 {
				t.Errorf("%+v, %+v", state.StatusChange, state.Totals)
			}
		})
	}
}
