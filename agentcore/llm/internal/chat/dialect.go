package chat

import (
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

// dialect holds the ways in which the servers of this API differ.
type dialect struct {
	openAI         bool // OpenAI's own rules
	cacheMarks     bool // Claude behind a gateway caches only where it is told to
	nestedEffort   bool // the effort goes in an object named reasoning
	needsReasoning bool // a message with calls must have reasoning_content
	needsSignature bool // Gemini's first call must be signed
}

func dialectOf(target wire.Target) dialect {
	among := func(providers ...string) bool { return slices.Contains(providers, target.Provider) }
	fromOpenAI := wire.OpenAIReasons(target.ID) || strings.HasPrefix(target.ID, "gpt-4")
	return dialect{
		openAI:         among("azure") || among("openai") && fromOpenAI,
		cacheMarks:     strings.Contains(strings.ToLower(target.ID), "claude"),
		nestedEffort:   among("openrouter", "vercel"),
		needsReasoning: among("deepseek", "moonshot"),
		needsSignature: among("gemini"),
	}
}

func (d dialect) id(id string) string {
	const longest = 40
	if d.openAI && len(id) > longest {
		return wire.SafeName(id + " ")
	}
	return id // some models are trained on the form of their own ids
}

func (d dialect) configure(out *body, request wire.Request) {
	if d.nestedEffort && request.Effort != "" {
		out.Reasoning = map[string]string{"effort": request.Effort}
	} else {
		out.Effort = request.Effort
	}
	if !d.openAI {
		out.MaxTokens = request.MaxOutputTokens
		return
	}
	out.MaxCompletionTokens = request.MaxOutputTokens
	if request.CacheKey != "" {
		out.CacheKey = wire.SafeName(request.CacheKey)
	}
}
