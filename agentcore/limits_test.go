package agentcore_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

func TestLimitsHoldAndAreAnnounced(t *testing.T) {
	t.Parallel()
	slow := probe{run: func(ctx context.Context, arguments string) (string, error) {
		select {
		case <-time.After(time.Minute):
			return arguments, nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}}
	for limit, limits := range map[string]agentcore.Limits{
		"max-iterations": {MaxIterations: 7},
		"max-cost":       {MaxCost: 0.25},
		"timeout":        {Timeout: 1230 * time.Second},
	} {
		model := llmtest.New().ThenAlways(counting)
		conversation := converse(t, t.TempDir(), scripted(agentcore.Spec{Limits: limits}, model, slow))
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			state := must(conversation.Ask(t.Context(), "Go."))
			wantStatus(t, state, event.Paused, limit)
			if held := map[string]bool{
				"max-iterations": state.Steps == 7, "max-cost": state.Cost <= 0.25 && state.Cost > 0.2, "timeout": time.Since(began) == limits.Timeout,
			}; !held[limit] {
				t.Errorf("%s: %+v", limit, state.Totals)
			}
			if requests := model.Requests(); strings.Count(fmt.Sprint(requests[len(requests)-1].Messages), "near the "+limit) != 1 {
				t.Errorf("%s was not announced once", limit)
			}
		})
	}
}

func TestRepliesThatBreakOffArePaidForWithinTheLimit(t *testing.T) {
	t.Parallel()
	for _, api := range fakemodel.APIs() {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			server := fakemodel.Start(llmtest.New().ThenAlways(llmtest.Say("Done.")))
			defer server.Close()
			server.Inject(slices.Repeat([]fakemodel.Fault{{Break: true, After: true}}, 3)...)
			spec := agentcore.Spec{Model: server.Spec(api), Limits: agentcore.Limits{MaxCost: 0.5}}
			spec.Model.MaxOutputTokens, spec.Model.Price = 1000, &llm.Price{Input: 3, CacheWrite: 3, Output: 15}
			state := must(converse(t, t.TempDir(), must(agentcore.NewAgent(spec))).Ask(t.Context(), strings.Repeat("word ", 40_000)))
			if wantStatus(t, state, event.Paused, "max-cost"); state.Cost < 0.3 || state.Cost > 0.5 || len(server.Exchanges()) != 2 {
				t.Errorf("%d attempts cost $%v", len(server.Exchanges()), state.Cost)
			}
		})
	}
}

func TestMaxCostHoldsForAModelWithNoKnownPrice(t *testing.T) {
	t.Parallel()
	server := fakemodel.Start(llmtest.New().ThenAlways(counting))
	defer server.Close()
	spec := agentcore.Spec{Model: llm.Spec{Model: "unheard-of", BaseURL: server.URL, APIKey: fakemodel.Key}, Limits: agentcore.Limits{MaxCost: 0.25}}
	state := must(converse(t, t.TempDir(), must(agentcore.NewAgent(spec, agentcore.WithTool(echo)))).Ask(t.Context(), "Go."))
	if wantStatus(t, state, event.Paused, "max-cost"); state.Cost < 0.15 || state.Cost > 0.25 || !strings.Contains(state.Detail, "(a guess) is spent") {
		t.Errorf("%+v", state.Totals)
	}
}

// silent is a model whose cheap side never answers.
type silent struct{ llm.Model }

func (s silent) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	if request.Purpose != "" {
		<-ctx.Done()
	}
	return s.Model.Complete(ctx, request)
}

func TestTheTimeoutEndsSubAgentsAndSummariesToo(t *testing.T) {
	t.Parallel()
	for name, step := range map[string]llmtest.Step{"sub-agent": llmtest.Call("delegate", `{"tasks":[{"task":"Look."}]}`), "summary": words(200_000)[0]} {
		spec := agentcore.Spec{Tools: []tool.Spec{{Name: "delegate"}}, Limits: agentcore.Limits{Timeout: time.Hour}}
		conversation := converse(t, t.TempDir(), scripted(spec, silent{llmtest.New(step)}, wordy))
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			state := must(conversation.Ask(t.Context(), "Go."))
			if wantStatus(t, state, event.Paused, "timeout"); time.Since(began) != time.Hour || len(state.Pending) > 0 {
				t.Errorf("%s: after %s, %+v", name, time.Since(began), state)
			}
		})
	}
}
