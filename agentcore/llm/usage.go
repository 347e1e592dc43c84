package llm

// Usage counts tokens. The four kinds do not overlap.
type Usage struct {
	Input      int `json:"input,omitempty"`
	CacheRead  int `json:"cache_read,omitempty"`
	CacheWrite int `json:"cache_write,omitempty"`
	Output     int `json:"output,omitempty"` // reasoning included
}

// Add returns the sum of two usages.
func (u Usage) Add(other Usage) Usage {
	return Usage{
		Input:      u.Input + other.Input,
		CacheRead:  u.CacheRead + other.CacheRead,
		CacheWrite: u.CacheWrite + other.CacheWrite,
		Output:     u.Output + other.Output,
	}
}

// Prompt returns the size of the whole prompt, cached or not.
func (u Usage) Prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// Price is in dollars for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	CacheRead  float64 `json:"cache_read,omitempty"`
	CacheWrite float64 `json:"cache_write,omitempty"`
	Output     float64 `json:"output"`
	// LongPrompt, if positive, is the size past which a whole request is dearer:
	// twice for its prompt, and one and a half times for its reply.
	LongPrompt int `json:"long_prompt,omitempty"`
}

// At returns the rates for a request whose prompt has this many tokens.
func (p Price) At(promptTokens int) Price {
	if p.LongPrompt <= 0 || promptTokens <= p.LongPrompt {
		return p
	}
	return Price{Input: 2 * p.Input, CacheRead: 2 * p.CacheRead, CacheWrite: 2 * p.CacheWrite, Output: 1.5 * p.Output}
}

// Cost returns the dollars that the usage of one request costs.
func (p Price) Cost(usage Usage) float64 {
	p = p.At(usage.Prompt())
	return (p.Input*float64(usage.Input) + p.CacheRead*float64(usage.CacheRead) +
		p.CacheWrite*float64(usage.CacheWrite) + p.Output*float64(usage.Output)) / 1e6
}
