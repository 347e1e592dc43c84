package provider

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

const (
	assumedWindow      = 128_000
	assumedLocalWindow = 32_768
	assumedOutput      = 16_384
	// usualOutput caps the catalogue's limits: one step never needs more, and a
	// runaway reply is billed in full.
	usualOutput = 32_000
)

// catalogue can only be parsed whole, which takes some milliseconds.
var catalogue = sync.OnceValue(embedded.GetAll)

func listedProvider(name string) (catwalk.Provider, bool) {
	for _, listed := range catalogue() {
		if canonical(string(listed.ID)) == name {
			return listed, true
		}
	}
	return catwalk.Provider{}, false
}

// listedModel looks at the provider's list, then, for a gateway or a cloud that
// does not list the model, at its maker's.
func listedModel(provider, id string) (catwalk.Model, bool) {
	for _, name := range []string{provider, makerOf(plainName(id))} {
		var alias *catwalk.Model
		for _, listed := range catalogue() {
			if canonical(string(listed.ID)) != name {
				continue
			}
			for i, model := range listed.Models {
				if model.ID == id {
					return model, true
				}
				if alias == nil && plainName(model.ID) == plainName(id) {
					alias = &listed.Models[i]
				}
			}
		}
		if alias != nil {
			return *alias, true
		}
	}
	return catwalk.Model{}, false
}

// plainName strips the path, region, date and version around a model's name.
func plainName(id string) string {
	id = path.Base(id)
	if i := strings.Index(id, "claude-"); i >= 0 {
		id = strings.ReplaceAll(id[i:], ".", "-")
	}
	for _, mark := range []string{"@", "-202", "-v1:", "-latest"} {
		id, _, _ = strings.Cut(id, mark)
	}
	return id
}

// describe returns the facts about a model and the effort to ask of it.
func describe(p place, local served) (llm.Info, string) {
	info := llm.Info{Name: p.Model, ContextWindow: cmp.Or(max(local.window, 0), assumedLocalWindow), MaxOutputTokens: assumedOutput, SeesImages: local.sees}
	effort := p.Effort
	if !p.host.local {
		if listed, ok := listedModel(p.host.name, p.id); ok && listed.CostPer1MIn >= 0 {
			info.ContextWindow = cmp.Or(int(listed.ContextWindow), assumedWindow)
			info.MaxOutputTokens = min(cmp.Or(int(listed.DefaultMaxTokens), assumedOutput), usualOutput)
			info.SeesImages, info.Price = listed.SupportsImages, listedPrice(listed)
			info.Price.LongPrompt = longPrompt(listed)
			effort = nearestEffort(effort, listed)
		} else {
			info.ContextWindow, info.SeesImages = assumedWindow, makerOf(plainName(p.id)) != ""
			// As dear as the dearest models in common use, so that a budget holds.
			info.Price, info.PriceAssumed = llm.Price{Input: 10, CacheRead: 1, CacheWrite: 12.5, Output: 50}, true
		}
	}
	info.ContextWindow = cmp.Or(p.ContextWindow, info.ContextWindow)
	info.MaxOutputTokens = cmp.Or(p.MaxOutputTokens, max(min(info.MaxOutputTokens, info.ContextWindow/4), 1))
	if p.SeesImages != nil {
		info.SeesImages = *p.SeesImages
	}
	if p.Price != nil {
		info.Price, info.PriceAssumed = withCachePrices(*p.Price, p.id), false
	}
	return info, effort
}

// listedPrice sorts the two cache prices by size, because the catalogue's
// providers disagree on which field holds which.
func listedPrice(model catwalk.Model) llm.Price {
	price := llm.Price{Input: model.CostPer1MIn, Output: model.CostPer1MOut}
	for _, cached := range []float64{model.CostPer1MInCached, model.CostPer1MOutCached} {
		if cached < price.Input {
			price.CacheRead = max(price.CacheRead, cached)
		} else if cached != price.Output && cached <= 2*price.Input {
			price.CacheWrite = cached
		}
	}
	return withCachePrices(price, model.ID)
}

// longPrompt returns where a model's higher rates begin, which the catalogue omits.
func longPrompt(model catwalk.Model) int {
	switch name := plainName(model.ID); {
	case wire.OpenAIReasons(name) && model.ContextWindow > 1_000_000:
		return 272_000
	case strings.HasPrefix(name, "gemini-") && strings.Contains(name, "-pro"), name == "claude-sonnet-4", name == "claude-sonnet-4-5":
		return 200_000
	}
	return 0
}

// withCachePrices makes sure that no token is free for want of a price.
func withCachePrices(price llm.Price, id string) llm.Price {
	if makerOf(plainName(id)) == "anthropic" {
		price.CacheWrite = cmp.Or(price.CacheWrite, 1.25*price.Input)
	}
	price.CacheRead, price.CacheWrite = cmp.Or(price.CacheRead, price.Input), cmp.Or(price.CacheWrite, price.Input)
	return price
}

func efforts() []string { return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"} }

func nearestEffort(effort string, model catwalk.Model) string {
	if effort == "" || !model.CanReason {
		return ""
	}
	if len(model.ReasoningLevels) == 0 {
		return effort
	}
	distance := func(level string) int {
		steps := slices.Index(efforts(), level) - slices.Index(efforts(), effort)
		return max(steps, -steps)
	}
	return slices.MinFunc(model.ReasoningLevels, func(a, b string) int { return distance(a) - distance(b) })
}
