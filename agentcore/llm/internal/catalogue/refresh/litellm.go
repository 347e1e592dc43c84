package main

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/catalogue"
)

// providers maps LiteLLM's names for the providers that we reach to ours.
var providers = map[string]string{
	"anthropic": "anthropic", "openai": "openai", "gemini": "gemini", "azure": "azure",
	"bedrock": "bedrock", "bedrock_converse": "bedrock",
	"vertex_ai": "vertex", "vertex_ai-anthropic_models": "vertex", "vertex_ai-language-models": "vertex",
	"aihubmix": "aihubmix", "baseten": "baseten", "bigmodel": "zhipu", "cerebras": "cerebras",
	"dashscope": "alibaba-singapore", "deepseek": "deepseek", "fireworks_ai": "fireworks", "groq": "groq",
	"minimax": "minimax", "moonshot": "moonshot", "nebius": "nebius", "opencode_go": "opencode-go",
	"openrouter": "openrouter", "scaleway": "scaleway", "together_ai": "together_ai",
	"vercel_ai_gateway": "vercel", "xai": "xai", "zai": "zai",
}

var longRate = regexp.MustCompile(`^input_cost_per_token_above_(\d+)k_tokens$`)

// convert keeps the models that can call tools, at the providers that we reach.
func convert(list string) ([]catalogue.Model, error) {
	if !gjson.Valid(list) {
		return nil, errors.New("it is not JSON")
	}
	var models []catalogue.Model
	for key, entry := range gjson.Parse(list).ForEach {
		theirs := entry.Get("litellm_provider").Str
		prefix, _, _ := strings.Cut(theirs, "-")
		model := catalogue.Model{
			Provider:   providers[theirs],
			ID:         strings.TrimPrefix(key.Str, prefix+"/"),
			Price:      price(entry),
			Window:     int(entry.Get("max_input_tokens").Int()),
			MaxOutput:  int(entry.Get("max_output_tokens").Int()),
			SeesImages: entry.Get("supports_vision").Bool(),
			Efforts:    efforts(entry),
			Retires:    entry.Get("deprecation_date").Str,
		}
		chats := slices.Contains([]string{"chat", "responses"}, entry.Get("mode").Str)
		if chats && entry.Get("supports_function_calling").Bool() && reachable(model) {
			models = append(models, model)
		}
	}
	if len(models) == 0 {
		return nil, errors.New("it lists no model in LiteLLM's format")
	}
	return models, nil
}

// reachable leaves out what a cloud has in APIs that we do not speak, and the
// entries that LiteLLM names by region.
func reachable(model catalogue.Model) bool {
	regional := strings.Contains(model.ID, "/")
	claude := strings.Contains(model.ID, "claude")
	switch model.Provider {
	case "azure":
		return !regional
	case "bedrock":
		return !regional && claude
	case "vertex":
		return !regional && (claude || strings.HasPrefix(model.ID, "gemini"))
	}
	return model.Provider != ""
}

// price returns the zero Price for a model that is listed as free. Of several
// long-prompt rates it keeps the first size and the highest rate.
func price(entry gjson.Result) llm.Price {
	tiers := entry.Get("tiered_pricing").Array()
	base := entry
	if len(tiers) > 0 {
		base = tiers[0]
	}
	found := llm.Price{
		Input:      perMillion(base, "input_cost_per_token"),
		CacheRead:  perMillion(base, "cache_read_input_token_cost"),
		CacheWrite: perMillion(base, "cache_creation_input_token_cost"),
		Output:     perMillion(base, "output_cost_per_token"),
	}
	if found.Input <= 0 || found.Output <= 0 {
		return llm.Price{}
	}
	dearerPast := func(tokens int, rates gjson.Result, suffix string) {
		found.LongPrompt = min(cmp.Or(found.LongPrompt, tokens), tokens)
		input := perMillion(rates, "input_cost_per_token"+suffix)
		output := perMillion(rates, "output_cost_per_token"+suffix)
		found.LongInput = max(found.LongInput, round(input/found.Input), 1)
		found.LongOutput = max(found.LongOutput, round(output/found.Output), 1)
	}
	for i := 1; i < len(tiers); i++ {
		dearerPast(int(tiers[i].Get("range.0").Int()), tiers[i], "")
	}
	for field := range entry.Map() {
		if match := longRate.FindStringSubmatch(field); match != nil {
			thousands, _ := strconv.Atoi(match[1]) // it is all digits
			dearerPast(thousands*1000, entry, strings.TrimPrefix(field, "input_cost_per_token"))
		}
	}
	return found
}

func perMillion(entry gjson.Result, field string) float64 {
	return round(entry.Get(field).Float() * 1e6)
}

func round(number float64) float64 { return math.Round(number*1e6) / 1e6 }

// efforts takes every reasoning model to have low, medium and high, unless its
// entry says otherwise.
func efforts(entry gjson.Result) (levels []string) {
	if !entry.Get("supports_reasoning").Bool() {
		return nil
	}
	listed := entry.Get("reasoning_effort_levels")
	for _, level := range llm.Efforts() {
		has := level == "low" || level == "medium" || level == "high"
		if flag := entry.Get("supports_" + level + "_reasoning_effort"); flag.Exists() {
			has = flag.Bool()
		}
		if listed.Exists() {
			has = slices.ContainsFunc(listed.Array(), func(named gjson.Result) bool { return named.Str == level })
		}
		if has {
			levels = append(levels, level)
		}
	}
	return levels
}
