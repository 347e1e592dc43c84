package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/catalogue"
)

const tools = `"mode":"chat","supports_function_calling":true`

const list = `{
"zai/free": {"litellm_provider":"zai",` + tools + `,"input_cost_per_token":0,"output_cost_per_token":0,
	"supports_reasoning":true,"reasoning_effort_levels":["max","low"]},
"claude-opus-5-6": {"litellm_provider":"anthropic",` + tools + `,"input_cost_per_token":1e-7,"output_cost_per_token":5e-7,
	"input_cost_per_token_above_100k_tokens":5e-7,"output_cost_per_token_above_100k_tokens":2e-6,
	"cache_read_input_token_cost":1e-8,"max_input_tokens":9000,"max_output_tokens":800,"supports_vision":true,
	"supports_reasoning":true,"supports_low_reasoning_effort":false,"supports_max_reasoning_effort":true,
	"deprecation_date":"2031-02-03","rpm":5},
"dashscope/tiers": {"litellm_provider":"dashscope",` + tools + `,"tiered_pricing":[
	{"range":[0,500],"input_cost_per_token":1e-6,"output_cost_per_token":2e-6},
	{"range":[500,900],"input_cost_per_token":3e-6,"output_cost_per_token":8e-6}]},
"azure/eu/regional": {"litellm_provider":"azure",` + tools + `},
"elsewhere/model": {"litellm_provider":"elsewhere",` + tools + `},
"embedder": {"litellm_provider":"openai","mode":"embedding"},
"an-alias": {"alias_of":"embedder"}
}`

func TestTheTableComesFromAURLOrAFile(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, list) }))
	defer server.Close()
	saved := filepath.Join(t.TempDir(), "list.json")
	if err := os.WriteFile(saved, []byte("\uFEFF"+strings.ReplaceAll(list, "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	want := []catalogue.Model{
		{Provider: "alibaba-singapore", ID: "tiers", Price: llm.Price{Input: 1, Output: 2, LongPrompt: 500, LongInput: 3, LongOutput: 4}},
		{
			Provider: "anthropic", ID: "claude-opus-5-6", Window: 9000, MaxOutput: 800, SeesImages: true, Retires: "2031-02-03",
			Price:   llm.Price{Input: 0.1, CacheRead: 0.01, Output: 0.5, LongPrompt: 100_000, LongInput: 5, LongOutput: 4},
			Efforts: []string{"medium", "high", "max"},
		},
		additions()[0],
		{Provider: "zai", ID: "free", Efforts: []string{"low", "max"}},
	}
	for _, source := range []string{server.URL, saved} {
		path := filepath.Join(t.TempDir(), "models.json")
		if err := refresh(source, path); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(path)
		var got struct {
			Credit string
			Models []catalogue.Model
		}
		if err := json.Unmarshal(data, &got); err != nil || !strings.Contains(got.Credit, "LiteLLM") {
			t.Fatalf("%v in %s", err, data)
		}
		if diff := cmp.Diff(want, got.Models); diff != "" {
			t.Error(diff)
		}
	}
}

func TestABadSourceLeavesTheTableAlone(t *testing.T) {
	for body, want := range map[string]string{list[:200]: "not JSON", `{"a":1}`: "lists no model", "": "404"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if body == "" {
				w.WriteHeader(http.StatusNotFound)
			}
			fmt.Fprint(w, body)
		}))
		path := filepath.Join(t.TempDir(), "models.json")
		err := refresh(server.URL, path)
		server.Close()
		if _, missing := os.Stat(path); missing == nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q and no file, got %v", want, err)
		}
	}
}
