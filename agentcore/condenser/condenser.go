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
	// Below leanTokens, a summary costs as much as the money that it frees.
	leanTokens = 60_000
)

// Cut returns the index of the first message to keep after the task, or zero
// if the history should stay as it is. The request is about tokens long;
// overflow says that the provider has just refused it.
func (s Spec) Cut(request llm.Request, tokens int, info llm.Info, overflow bool) int {
	limit := window(info) - min(info.MaxOutputTokens, window(info)/4)
	if s.MaxTokens > 0 {
		limit = min(limit, s.MaxTokens)
	}
	if s.Disabled || !overflow && tokens < limit && !pays(tokens, info.Price) {
		return 0
	}
	messages := request.Messages
	size := min(tokens, limit)
	keep := tailStart(messages, min(keptTokens, size/4))
	if keep == len(messages) { // the model has yet to read the last results, so they get more room
		keep = max(tailStart(messages, size/2), len(messages)-2)
	}
	switch {
	case keep <= 1 && overflow && len(messages) > 1:
		return len(messages)
	case keep <= 1:
		return 0
	case !overflow && freed(request, tokens, keep) < tokens/5:
		return 0 // a history that is nearly all task would be condensed at every step, for nothing
	}
	return keep
}

// CutForCost is Cut for a run that is short of money. A budget holds back the
// price of the whole prompt with a cold cache, and a short history frees most of it.
func (s Spec) CutForCost(request llm.Request, tokens int) int {
	messages := request.Messages
	keep := min(tailStart(messages, min(keptTokens/2, tokens/8)), len(messages)-2)
	if s.Disabled || tokens < leanTokens || keep <= 1 || freed(request, tokens, keep) < tokens*2/3 {
		return 0
	}
	return keep
}

// freed returns how many tokens go with the messages before keep. The provider's
// count includes their reasoning, which their text does not show.
func freed(request llm.Request, tokens, keep int) int {
	visible := llm.EstimateTokens(llm.Request{Messages: request.Messages[1:keep]})
	hidden := max(tokens-llm.EstimateTokens(request), 0)
	return visible + hidden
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
	cost := transcriptTokens*price.Input + summaryTokens*price.Output
	cost += keptTokens * max(price.Input, price.CacheWrite)
	return tokens >= worthwhileTokens && saved > 2*cost
}

// tailStart returns where the longest run of whole steps within budget begins.
func tailStart(messages []llm.Message, budget int) int {
	start := len(messages)
	for i := len(messages) - 1; i > 0; i-- {
		budget -= messages[i].EstimateTokens()
		if budget < 0 {
			break
		}
		if messages[i].Role == llm.Assistant {
			start = i
		}
	}
	return start
}
