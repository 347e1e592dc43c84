package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/catalogue"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

const (
	assumedWindow      = 128_000
	assumedLocalWindow = 32_768
	assumedOutput      = 16_384
	// These cap a model's own limit, since a runaway reply is billed in full. The
	// two highest efforts need the larger one to finish their reasoning.
	usualOutput    = 32_000
	thoroughOutput = 64_000

	usualEffort = "high"
	sideEffort  = "low"
)

// assumedPrice is as dear as the dearest models in common use, so that a budget holds.
var assumedPrice = llm.Price{Input: 10, CacheRead: 1, CacheWrite: 12.5, Output: 50}

// facts is all that is known of a model.
type facts struct {
	llm.Info
	effort, sideEffort string
}

// describe takes each fact from the spec, else from what the server told, else
// from the catalogue.
func describe(p place, told wire.Description) facts {
	listed, guessed := lookUp(p)
	levels := listed.Efforts
	if len(levels) == 0 || len(told.Efforts) > 0 && p.api() == llm.Messages { // only that API names the levels
		levels = told.Efforts
	}
	f := facts{
		Info: llm.Info{
			Name:          p.Model,
			ContextWindow: cmp.Or(p.ContextWindow, told.Window, listed.Window, assumedWindow),
			SeesImages:    *cmp.Or(p.SeesImages, told.SeesImages, &listed.SeesImages),
			Retires:       cmp.Or(told.Retires, listed.Retires),
		},
		effort:     nearestEffort(cmp.Or(p.Effort, usualEffort), levels),
		sideEffort: nearestEffort(sideEffort, levels),
	}
	if listed.ID == "" && len(levels) == 0 { // nothing says whether it reasons
		f.effort = p.Effort
	}
	if p.reasonsOnlyWithoutTools() && slices.Contains(levels, "none") {
		f.effort = "none"
	}
	if lower := slices.Index(llm.Efforts(), f.effort) < slices.Index(llm.Efforts(), f.sideEffort); lower {
		f.sideEffort = f.effort
	}

	longest := usualOutput
	if f.effort == "xhigh" || f.effort == "max" {
		longest = thoroughOutput
	}
	longest = min(longest, cmp.Or(told.MaxOutput, listed.MaxOutput, assumedOutput), f.ContextWindow/4)
	f.MaxOutputTokens = cmp.Or(p.MaxOutputTokens, max(longest, 1))

	switch {
	case p.Price != nil:
		f.Price = *p.Price
	case told.Price.Input > 0 && told.Price.Output > 0:
		f.Price = told.Price
		f.Price.LongPrompt = listed.Price.LongPrompt
		f.Price.LongInput, f.Price.LongOutput = listed.Price.LongInput, listed.Price.LongOutput
	default:
		f.Price, f.PriceAssumed = listed.Price, guessed
	}
	f.Price = withCachePrices(f.Price, p.id)
	return f
}

// lookUp returns the catalogue's model, or one that stands in for it, and says
// whether its price is a guess. A model that nothing is known of has no ID.
func lookUp(p place) (_ catalogue.Model, guessed bool) {
	if p.host.local {
		return catalogue.Model{Window: assumedLocalWindow}, false
	}
	maker := makerOf(catalogue.PlainName(p.id))
	listed, found := catalogue.Find(p.host.name, p.id)
	if listed.Provider != p.host.name {
		listed.Retires = "" // each host has its own dates
	}
	if listed.Price.Input > 0 {
		// Gateways resell a closed model at its maker's price. Open models have a
		// price at each host, and Bedrock has one for each region.
		resold := maker != "" && p.host.name != "bedrock"
		return listed, listed.Provider != p.host.name && !resold
	}
	newest, related := catalogue.Newest(p.host.name, p.id)
	switch {
	case !found && related:
		listed = newest
		listed.Retires = ""
	case !found:
		listed.SeesImages = maker != ""
		if maker != "" && (maker != "openai" || wire.OpenAIReasons(catalogue.PlainName(p.id))) {
			listed.Efforts = wire.UsualEfforts()
		}
	}
	listed.Price = cmp.Or(newest.Price, assumedPrice)
	return listed, true
}

// reasonsOnlyWithoutTools reports whether OpenAI would refuse this model tools
// together with reasoning, as it does on Chat Completions from GPT-5.4 on.
func (p place) reasonsOnlyWithoutTools() bool {
	direct := p.host.name == "openai" || p.host.name == "azure"
	recent := wire.OpenAIReasons(p.id) && strings.HasPrefix(p.id, "gpt-") && p.id >= "gpt-5.4"
	return direct && recent && p.api() == llm.Chat
}

// withCachePrices makes sure that no token is free for want of a price.
func withCachePrices(price llm.Price, id string) llm.Price {
	if makerOf(catalogue.PlainName(id)) == "anthropic" {
		price.CacheWrite = cmp.Or(price.CacheWrite, 1.25*price.Input)
	}
	price.CacheRead = cmp.Or(price.CacheRead, price.Input)
	price.CacheWrite = cmp.Or(price.CacheWrite, price.Input)
	return price
}

// nearestEffort returns "" for a model that has no levels.
func nearestEffort(effort string, levels []string) string {
	if len(levels) == 0 {
		return ""
	}
	distance := func(level string) int {
		steps := slices.Index(llm.Efforts(), level) - slices.Index(llm.Efforts(), effort)
		return max(steps, -steps)
	}
	return slices.MinFunc(levels, func(a, b string) int { return distance(a) - distance(b) })
}
