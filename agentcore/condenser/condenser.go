// Package condenser shortens a history by summarising its middle.
package condenser

import (
	"cmp"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// Spec configures condensing. The zero Spec is the default.
type Spec struct {
	Disabled bool `json:"disabled,omitempty"`
	// MaxTokens condenses a history of this size, whatever the model could hold.
	MaxTokens int `json:"max_tokens,omitempty"`
}

const (
	// Below worthwhileTokens, what a summary loses outweighs what it saves.
	worthwhileTokens = 100_000
	keptTokens       = 24_000
	summaryTokens    = 2_000
	transcriptTokens = 40_000
	// horizon is the number of further steps over which a summary must pay.
	horizon = 20
)

// Cut returns the index of the first message to keep after the task, or zero
// if the history should stay as it is. The history is about tokens long;
// overflow says that the provider has just refused it.
func (s Spec) Cut(messages []llm.Message, tokens int, info llm.Info, overflow bool) int {
	limit := window(info) - min(info.MaxOutputTokens, window(info)/4)
	if s.MaxTokens > 0 {
		limit = min(limit, s.MaxTokens)
	}
	if s.Disabled || !overflow && tokens < limit && !pays(tokens, info.Price) {
		return 0
	}
	keep := tailStart(messages, min(keptTokens, min(tokens, limit)/4))
	if keep == len(messages) { // the model has yet to read the last results, so they get more room
		keep = max(tailStart(messages, min(tokens, limit)/2), len(messages)-2)
	}
	if keep <= 1 && overflow {
		keep = len(messages)
	}
	if keep <= 1 {
		return 0
	}
	// A history that is nearly all task would be condensed at every step, for nothing.
	if !overflow && llm.EstimateTokens(llm.Request{Messages: messages[1:keep]}) < tokens/5 {
		return 0
	}
	return keep
}

// window assumes a common size for a model that states none.
func window(info llm.Info) int { return cmp.Or(info.ContextWindow, 128_000) }

// pays compares what later steps save with the summary and the cache it voids.
func pays(tokens int, price llm.Price) bool {
	reread := price.CacheRead
	if reread == 0 {
		reread = price.Input
	}
	saved := float64(horizon*(tokens-keptTokens-summaryTokens)) * reread
	cost := transcriptTokens*price.Input + summaryTokens*price.Output + keptTokens*max(price.Input, price.CacheWrite)
	return tokens >= worthwhileTokens && saved > 2*cost
}

// tailStart returns where the longest run of whole steps within budget begins.
func tailStart(messages []llm.Message, budget int) int {
	start := len(messages)
	for i := len(messages) - 1; i > 0; i-- {
		if budget -= messages[i].EstimateTokens(); budget < 0 {
			break
		}
		if messages[i].Role == llm.Assistant {
			start = i
		}
	}
	return start
}
