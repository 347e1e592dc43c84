package provider

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// variables reads NAME=value pairs that semicolons separate. These tests only
// work out addresses; none is contacted.
func variables(text string) environment {
	values := map[string]string{}
	for pair := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}

func resolve(spec llm.Spec, parent *place, env environment) (place, error) {
	p, err := locate(spec, parent, env)
	if err != nil {
		return p, err
	}
	return p, p.check(env)
}

func destination(p place, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%s %s %s key=%s.", p.Model, p.api(), p.address(), p.APIKey)
}

var settings = map[string]string{
	"ANTHROPIC_API_KEY=\uFEFF k\r\n":   "anthropic/claude-sonnet-5-6 messages https://api.anthropic.com/v1 key=k.",
	"OPENAI_API_KEY=k":                 "openai/gpt-6.2-sol responses https://api.openai.com/v1 key=k.",
	"GOOGLE_API_KEY=k":                 " gemini https://generativelanguage.googleapis.com/v1beta key=k.",
	"DEEPSEEK_API_KEY=k":               "deepseek/deepseek-v4-pro chat https://api.deepseek.com/v1 key=k.",
	"MINIMAX_API_KEY=k":                " messages https://api.minimax.io/anthropic key=k.",
	"LLM_API_KEY=AQ.Ab8":               " gemini https://generativelanguage.googleapis.com/v1beta key=AQ.Ab8.",
	"LLM_API_KEY=sk-or-1":              " chat https://openrouter.ai/api/v1 key=sk-or-1.",
	"LLM_MODEL=gpt-4o;LLM_API_KEY=k":   "openai/gpt-4o responses https://api.openai.com/v1 key=k.",
	"LLM_MODEL=ollama_chat/qwen3:8b":   "ollama/qwen3:8b chat http://localhost:11434/v1 key=.",
	"LLM_MODEL=groq/a/b;LLM_API_KEY=k": "groq/a/b chat https://api.groq.com/openai/v1 key=k.",

	"LLM_MODEL= claude-opus-5\n;LLM_API_KEY=k;ANTHROPIC_API_KEY=other":                 "anthropic/claude-opus-5 messages https://api.anthropic.com/v1 key=k.",
	"LLM_MODEL=claude-opus-5;ANTHROPIC_API_KEY=k;LLM_BASE_URL=https://g.test/v1/":      " messages https://g.test/v1 key=k.",
	"LLM_MODEL=gpt-5;LLM_API_KEY=k;LLM_BASE_URL=https://g.test":                        " responses https://g.test/v1 key=k.",
	"LLM_MODEL=gpt-5;LLM_API_KEY=k;LLM_BASE_URL=https://g.test/v1/a/b;LLM_API=chat":    " chat https://g.test/v1/a/b key=k.",
	"LLM_MODEL=gpt-5;OPENAI_API_KEY=k;OPENAI_BASE_URL=https://g.test/v1":               " https://g.test/v1 key=k.",
	"LLM_MODEL=gpt-5;LLM_API_KEY=k;OPENAI_BASE_URL=https://g.test/v1":                  " https://api.openai.com/v1 key=k.",
	"LLM_MODEL=openai/qwen;OPENAI_API_KEY=k;LLM_BASE_URL=https://g.test":               " chat https://g.test/v1 key=.",
	"LLM_MODEL=Qwen/Qwen3;OPENAI_API_KEY=k;LLM_BASE_URL=https://g.test/api":            "compatible/Qwen/Qwen3 chat https://g.test/api/v1 key=.",
	"LLM_MODEL=m;LLM_BASE_URL=https://g.test/serving/chat/completions":                 " https://g.test/serving key=.",
	"LLM_MODEL=litellm_proxy/a/b;LLM_API_KEY=sk-ant-1;LLM_BASE_URL=https://g.test":     "litellm_proxy/a/b chat https://g.test/v1 key=sk-ant-1.",
	"LLM_MODEL=azure/d;AZURE_API_KEY=k;AZURE_API_BASE=https://r.test/openai/x?api-v=1": " responses https://r.test/openai/v1 key=k.",

	"":                                      "no model is set: set LLM_MODEL",
	"VENICE_API_KEY=k":                      "venice has no default model",
	"AZURE_CLIENT_ID=i":                     "no model is set",
	"LLM_MODEL=gpt-5;LLM_API_KEY=AQ.Ab8":    "issued by gemini",
	"OPENAI_API_KEY=k;LLM_HEADERS=s3cret":   "line 1 of LLM_HEADERS is not a header",
	"OPENAI_API_KEY=k;LLM_HEADERS=A: b\nC:": "line 2 of LLM_HEADERS has no value",
	"ANTHROPIC_FEDERATION_RULE_ID=r":        "or ANTHROPIC_ORGANIZATION_ID to sign in",
	"OPENAI_IDENTITY_PROVIDER_ID=p;OPENAI_SERVICE_ACCOUNT_ID=s": "id-token: write",
	"HF_TOKEN=k":                             "no model is set",
	"LLM_API_KEY=k;OPENAI_API_KEY=other":     "no model is set",
	"LLM_MODEL=antropic/x;LLM_API_KEY=k":     "names no known provider",
	"LLM_MODEL=anthropic/":                   "has no name",
	"LLM_MODEL=xai/grok-4;OPENAI_API_KEY=k":  "set LLM_API_KEY or XAI_API_KEY",
	"LLM_MODEL=gpt-5;LLM_API_KEY=sk-ant-123": "issued by anthropic",
	"LLM_MODEL=litellm_proxy/x":              "set LLM_BASE_URL",
	"LLM_MODEL=claude-\nx":                   "holds a line break",
	"OPENAI_API_KEY=a b":                     "holds a space",
	"LLM_MODEL=m;LLM_BASE_URL=g.test:80":     "is not a URL",
	"LLM_MODEL=m;LLM_BASE_URL=http://u:p@g":  "user or password",
	"OPENAI_API_KEY=k;LLM_PRICE=3":           "LLM_PRICE",
	"OPENAI_API_KEY=k;LLM_PRICE=NaN,1":       "finite",
	"OPENAI_API_KEY=k;LLM_API=soap":          "set LLM_API to",
	"OPENAI_API_KEY=k;LLM_STALL_SECONDS=-1":  "LLM_STALL_SECONDS",

	"OPENAI_API_KEY=k;LLM_REASONING_EFFORT=huge":                            "LLM_REASONING_EFFORT",
	"LLM_MODEL=bedrock/us.anthropic.claude-opus-5":                          "set AWS_REGION",
	"LLM_MODEL=bedrock/us.anthropic.claude-opus-5;AWS_REGION=g.test/":       "is not a region",
	"LLM_MODEL=bedrock/amazon.nova-pro;AWS_REGION=us-east-1":                "not a Claude model",
	"LLM_MODEL=vertex_ai/gemini-2.5-pro":                                    "set GOOGLE_CLOUD_PROJECT",
	"LLM_MODEL=vertex_ai/claude-opus-4-6;VERTEXAI_PROJECT=p;LLM_API=gemini": "not known to speak",
}

func TestSettings(t *testing.T) {
	for text, want := range settings {
		if got := destination(variables(text).read("LLM_", nil)); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestASpecFromElsewhereDrawsOutNoKey(t *testing.T) {
	env := variables("LLM_MODEL=gpt-5;LLM_API_KEY=gateway;LLM_BASE_URL=https://g.test;ANTHROPIC_API_KEY=own;AWS_BEARER_TOKEN_BEDROCK=aws")
	for spec, want := range map[llm.Spec]string{
		{Model: "gpt-5-mini"}:                                   "https://g.test/v1 key=gateway.",
		{Model: "gpt-5", BaseURL: "https://g.test/"}:            "key=gateway.",
		{Model: "claude-opus-5"}:                                "https://api.anthropic.com/v1 key=own.",
		{Model: "gpt-5", BaseURL: "https://api.openai.com/v1"}:  "has no key",
		{Model: "gpt-5", BaseURL: "https://other.test"}:         "has no key",
		{Model: "claude-opus-5", BaseURL: "https://other.test"}: "has no key",
		{Model: "gemini-2.5-pro"}:                               "has no key",
		{Model: "llama", BaseURL: "https://other.test"}:         "key=.",

		{Model: "bedrock/claude", Region: "r", BaseURL: "https://other.test"}: "cloud credentials go only",
		{Model: "vertex/gemini", Project: "p", BaseURL: "https://other.test"}: "cloud credentials go only",
	} {
		if got := destination(resolve(spec, nil, env)); !strings.Contains(got, want) {
			t.Errorf("%+v: got %q, want %q", spec, got, want)
		}
	}
}

func TestEveryOptionIsReadAndOnlyKeysAreNotSerialised(t *testing.T) {
	env := "LLM_MODEL=gpt-5;LLM_API_KEY=secret1;LLM_BASE_URL=https://g.test;LLM_REASONING_EFFORT=High;LLM_PRICE=1, 2,0.5;LLM_CONTEXT_WINDOW=9000;" +
		"LLM_MAX_OUTPUT_TOKENS=100;LLM_SEES_IMAGES=false;LLM_TEXT_TOOLS=1;LLM_STALL_SECONDS=9;LLM_RETRY_SECONDS=8;" +
		"LLM_SUMMARY_MODEL=gpt-5-nano;LLM_FALLBACK_MODEL=claude-opus-5"
	if _, err := FromEnv(variables(env)); err == nil || !strings.Contains(err.Error(), "LLM_FALLBACK_API_KEY or ANTHROPIC_API_KEY") {
		t.Errorf("a fallback without a key: %v", err)
	}
	spec, err := FromEnv(variables(env + ";LLM_FALLBACK_API_KEY=secret2"))
	if err != nil || !cmp.Equal(spec.Keys(), []string{"secret1", "secret2", "secret1"}) {
		t.Fatalf("keys %q, %v", spec.Keys(), err)
	}
	var stored llm.Spec
	if data, err := json.Marshal(spec); err != nil || json.Unmarshal(data, &stored) != nil {
		t.Fatal(err)
	}
	want := llm.Spec{
		Model: "openai/gpt-5", BaseURL: "https://g.test", Effort: "high", Price: &llm.Price{Input: 1, Output: 2, CacheRead: 0.5},
		ContextWindow: 9000, MaxOutputTokens: 100, SeesImages: new(false), TextTools: true, StallSeconds: 9, RetrySeconds: 8,
		Summary: &llm.Spec{Model: "openai/gpt-5-nano", BaseURL: "https://g.test"}, Fallback: &llm.Spec{Model: "anthropic/claude-opus-5"},
	}
	if diff := cmp.Diff(want, stored); diff != "" {
		t.Error(diff)
	}
}

func FuzzFromEnv(f *testing.F) {
	for text := range settings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := variables(text).read("LLM_", nil)
		if err != nil {
			if strings.Contains(err.Error(), "\n") {
				t.Errorf("more than a line: %q", err)
			}
			return
		}
		if again := destination(resolve(p.Spec, nil, variables(text))); again != destination(p, nil) {
			t.Errorf("%q reopens as %q", destination(p, nil), again)
		}
	})
}
