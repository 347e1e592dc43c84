package main

import (
	"log"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/catalogue"
)

// additions are current models that the source does not list yet.
func additions() []catalogue.Model {
	claude := func(id string, price llm.Price) catalogue.Model {
		return catalogue.Model{
			Provider: "anthropic", ID: id, Price: price,
			Window: 1_000_000, MaxOutput: 128_000, SeesImages: true,
			Efforts: []string{"low", "medium", "high", "xhigh", "max"},
		}
	}
	return []catalogue.Model{
		claude("claude-sonnet-5-6", llm.Price{Input: 2, CacheRead: 0.1, CacheWrite: 2.5, Output: 10}),
		claude("claude-opus-5-6", llm.Price{Input: 4, CacheRead: 0.2, CacheWrite: 5, Output: 20}),
	}
}

// withAdditions lets the source win, once it has the model.
func withAdditions(models []catalogue.Model) []catalogue.Model {
	for _, added := range additions() {
		same := func(model catalogue.Model) bool { return model.Provider == added.Provider && model.ID == added.ID }
		if slices.ContainsFunc(models, same) {
			log.Printf("The source now lists %s: remove it from additions.go.", added.ID)
		} else {
			models = append(models, added)
		}
	}
	return models
}
