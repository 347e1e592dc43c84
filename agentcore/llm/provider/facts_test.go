package provider_test

import (
	"cmp"
	"math"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

// rigFor reaches the fake under any model's name.
func rigFor(t *testing.T, spec llm.Spec, steps ...llmtest.Step) *rig {
	r := newRig(t, "", steps...)
	r.spec = spec
	r.spec.BaseURL, r.spec.APIKey = r.server.URL, fakemodel.Key
	return r
}

func using(usage llm.Usage) llmtest.Step {
	return func(llm.Request) (llm.Response, error) {
		return llm.Response{Message: llm.Message{Text: "Done."}, Usage: usage}, nil
	}
}

func TestWhatAStepCosts(t *testing.T) {
	t.Parallel()
	small := llm.Usage{Input: 10_000, CacheRead: 50_000, Output: 1000}
	for _, c := range []struct {
		model   string
		usage   llm.Usage
		dollars float64
		guessed bool
	}{
		{"claude-sonnet-5-6", small, 0.035, false},
		{"claude-opus-5-6", llm.Usage{CacheWrite: 100_000, Output: 1000}, 0.52, false},
		{"gpt-6.2-sol", small, 0.035, false},
		{"gemini-4-neon", small, 0.0525, false},
		{"litellm_proxy/anthropic/claude-sonnet-5.6", small, 0.035, false},
		{"zai/glm-5.2", llm.Usage{Input: 10_000}, 0.014, false},
		{"gpt-6.2-sol", llm.Usage{Input: 300_000, Output: 1000}, 1.215, false},
		{"claude-haiku-5-5", llm.Usage{Input: 200_000, Output: 1000}, 0.1025, false},
		{"vllm/gpt-6.2-sol", small, 0, false},

		{"chutes/zai-org/GLM-5.2", llm.Usage{Input: 10_000}, 0.014, true}, // another host's price
		{"zai/glm-4.7-flash", llm.Usage{Input: 10_000}, 0.0015, true},     // listed as free
		{"gemini/gemma-4-31b-it", llm.Usage{Input: 10_000}, 0.1, true},    // and with no priced relative
		{"claude-next", small, 0.2, true},
	} {
		r := rigFor(t, llm.Spec{Model: c.model, ContextWindow: 1e6}, using(c.usage))
		if got := r.step(); math.Abs(got.Cost-c.dollars) > 1e-9 || got.CostGuessed != c.guessed {
			t.Errorf("%s: $%v, guessed %t; want $%v, %t", c.model, got.Cost, got.CostGuessed, c.dollars, c.guessed)
		}
	}
}

func TestAnUnknownVersionIsTreatedLikeItsFamilysNewest(t *testing.T) {
	t.Parallel()
	for unknown, newest := range map[string]string{
		"claude-sonnet-99-1": "claude-sonnet-5-6", "openrouter/anthropic/claude-opus-99.1": "claude-opus-5-6",
		"gpt-9.9-sol": "gpt-6.2-sol", "gemini-9-neon-preview": "gemini-4-neon",
		"xai/grok-99": "xai/grok-4.7", "moonshot/kimi-k99-pro": "moonshot/kimi-k3.1-pro",
	} {
		want := rigFor(t, llm.Spec{Model: newest}).open().Info()
		r := rigFor(t, llm.Spec{Model: unknown}, run("ls"))
		got := r.open().Info()
		want.Name, want.PriceAssumed, want.Retires = got.Name, true, ""
		if got != want || !r.step().CostGuessed || sentEffort(r) != "high" {
			t.Errorf("%s: got %+v at effort %q, want %+v", unknown, got, sentEffort(r), want)
		}
	}
}

func sentEffort(r *rig) string {
	var found []string
	for _, path := range []string{
		"output_config.effort", "reasoning.effort", "reasoning_effort", "generationConfig.thinkingConfig.thinkingLevel",
	} {
		found = append(found, gjson.Get(r.lastBody(), path).Str)
	}
	return strings.ToLower(strings.Join(found, ""))
}

func TestEveryReasoningModelIsSentAnEffortAndRoomForIt(t *testing.T) {
	t.Parallel()
	for _, model := range []string{
		"claude-sonnet-5-6", "gpt-6.2-sol", "gpt-5.4", "azure/gpt-6.2-sol", "gemini-4-neon", "deepseek/deepseek-v4-pro",
		"openrouter/anthropic/claude-sonnet-5.6", "vercel/openai/gpt-6.2-sol", "litellm_proxy/gemini-4-neon",
		"openhands/claude-opus-5-6", "compatible/claude-sonnet-5-6", "openai/claude-sonnet-5-6", "zai/glm-5.4",
	} {
		r := rigFor(t, llm.Spec{Model: model}, runs(2)...)
		if strings.HasPrefix(model, "azure/") {
			r.spec.BaseURL = front{"/openai/v1/responses", "Api-Key", fakemodel.Key, "/v1/responses", ""}.start(r)
		}
		r.step()
		if sentEffort(r) != "high" || r.lastSeen().MaxOutputTokens != 32_000 {
			t.Errorf("%s: %s", model, r.lastBody())
		}
		r.request.Purpose = llm.PurposeSummary
		r.step()
		if sentEffort(r) != "low" {
			t.Errorf("a summary by %s: %s", model, r.lastBody())
		}
	}
	for spec, want := range map[llm.Spec]struct {
		effort string
		limit  int
	}{
		{Model: "claude-sonnet-5-6", Effort: "xhigh"}: {"xhigh", 64_000},
		{Model: "gpt-6.2-sol", Effort: "max"}:         {"max", 64_000},
		{Model: "gemini-4-neon", Effort: "max"}:       {"xhigh", 64_000},
		{Model: "gpt-6.2-sol", Effort: "none"}:        {"low", 32_000},
		{Model: "gpt-4.1"}:                            {"", 32_000},
		{Model: "compatible/unheard-of"}:              {"", 16_384},
	} {
		r := rigFor(t, spec, run("ls"))
		r.step()
		if sentEffort(r) != want.effort || r.lastSeen().MaxOutputTokens != want.limit {
			t.Errorf("%+v: %s", spec, r.lastBody())
		}
	}
}

func TestAnEffortThatNobodyChoseIsDroppedIfTheServerRefusesIt(t *testing.T) {
	t.Parallel()
	refusal := fakemodel.Fault{Status: 400, Body: `{"error":"This model does not support parameter reasoningEffort."}`}
	r := rigFor(t, llm.Spec{Model: "xai/grok-4.7"}, runs(2)...)
	r.server.Inject(refusal)
	r.step()
	r.step()
	r.expect(3, 0)
	if sentEffort(r) != "" {
		t.Error(r.lastBody())
	}
	r.model, r.spec.Effort = nil, "low"
	r.server.Inject(refusal)
	r.fails(llm.Invalid, "reasoningEffort")
}

func TestClaudeGetsCacheMarksBehindAnyGateway(t *testing.T) {
	t.Parallel()
	for model, want := range map[string]int{
		"compatible/team/Claude-Sonnet": 3, "openai/claude-sonnet-5-6": 3, "aihubmix/claude-sonnet-5": 3,
		"opencode-zen/claude-sonnet-5-6": 3, "compatible/glm-5.4": 0,
	} {
		r := rigFor(t, llm.Spec{Model: model}, runs(2)...)
		r.step()
		r.step()
		if got := strings.Count(r.lastBody(), "cache_control"); got != want {
			t.Errorf("%s: %d marks", model, got)
		}
	}
}

func TestWhatAProviderSaysOfAModelBeatsTheTable(t *testing.T) {
	t.Parallel()
	type object = map[string]any
	yes := object{"supported": true}
	for _, c := range []struct {
		model  string
		told   object
		want   llm.Info
		effort string
	}{
		{
			model: "claude-sonnet-5-6", effort: "medium",
			told: object{
				"max_input_tokens": 500_000, "max_tokens": 9000, "lifecycle": "deprecated", "retires_at": "2031-02-03T00:00:00Z",
				"capabilities": object{"image_input": object{"supported": false}, "effort": object{"low": yes, "medium": yes}},
			},
			want: llm.Info{ContextWindow: 500_000, MaxOutputTokens: 9000, Retires: "2031-02-03"},
		},
		{
			model: "gemini/new", effort: "high",
			told: object{"inputTokenLimit": 70_000, "outputTokenLimit": 8000, "thinking": true},
			want: llm.Info{ContextWindow: 70_000, MaxOutputTokens: 8000, PriceAssumed: true},
		},
		{
			model: "gpt-6.2-sol", effort: "high", told: object{"shutdown_date": "2031-02-03"},
			want: llm.Info{ContextWindow: 922_000, MaxOutputTokens: 32_000, SeesImages: true, Retires: "2031-02-03"},
		},
		{
			model: "openrouter/new/model", effort: "high",
			told: object{
				"id": "new/model", "context_length": 90_000, "top_provider": object{"max_completion_tokens": 7000},
				"architecture":         object{"input_modalities": []string{"text", "image"}},
				"supported_parameters": []string{"tools", "reasoning"},
				"pricing":              object{"prompt": "0.000001", "completion": "0.000004"},
			},
			want: llm.Info{
				ContextWindow: 90_000, MaxOutputTokens: 7000, SeesImages: true,
				Price: llm.Price{Input: 1, CacheRead: 1, CacheWrite: 1, Output: 4},
			},
		},
	} {
		for _, checked := range []bool{true, false} {
			r := rigFor(t, llm.Spec{Model: c.model}, run("ls"))
			r.server.Tell(c.told)
			want := c.want
			want.Name, want.Price = r.open().Info().Name, cmp.Or(want.Price, r.open().Info().Price)
			if checked {
				if err := llm.Check(t.Context(), r.open()); err != nil {
					t.Fatal(err)
				}
			}
			r.step()
			if got := r.model.Info(); got != want || sentEffort(r) != c.effort {
				t.Errorf("got %+v at effort %q, want %+v", got, sentEffort(r), want)
			}
		}
	}
}

func TestARetiredModelIsNamedAsSuch(t *testing.T) {
	t.Parallel()
	r := rigFor(t, llm.Spec{Model: "claude-sonnet-4-5"})
	r.server.Inject(fakemodel.Fault{Status: 404, Body: `{"error":{"type":"not_found_error","message":"model: claude-sonnet-4-5"}}`})
	r.fails(llm.Invalid, "retired on 2026-11-30: set LLM_MODEL")
	r.server.Tell(map[string]any{"lifecycle": "retired", "retires_at": "2026-12-01T00:00:00Z"})
	if err := llm.Check(t.Context(), r.open()); llm.KindOf(err) != llm.Invalid || !strings.Contains(err.Error(), "retired on 2026-12-01") {
		t.Errorf("got %v", err)
	}
}
