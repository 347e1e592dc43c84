package llm

import "cmp"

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
	// LongInput times for its prompt, and LongOutput times for its reply. Left
	// zero, they are 2 and 1.5.
	LongPrompt int     `json:"long_prompt,omitempty"`
	LongInput  float64 `json:"long_input,omitempty"`
	LongOutput float64 `json:"long_output,omitempty"`
}

// At returns the rates for a request whose prompt has this many tokens.
func (p Price) At(promptTokens int) Price {
	if p.LongPrompt <= 0 || promptTokens <= p.LongPrompt {
		return p
	}
	input, output := cmp.Or(p.LongInput, 2), cmp.Or(p.LongOutput, 1.5)
	return Price{
		Input:      input * p.Input,
		CacheRead:  input * p.CacheRead,
		CacheWrite: input * p.CacheWrite,
		Output:     output * p.Output,
	}
}

// Cost returns the dollars that the usage of one request costs.
func (p Price) Cost(usage Usage) float64 {
	p = p.At(usage.Prompt())
	return (p.Input*float64(usage.Input) + p.CacheRead*float64(usage.CacheRead) +
		p.CacheWrite*float64(usage.CacheWrite) + p.Output*float64(usage.Output)) / 1e6
}
