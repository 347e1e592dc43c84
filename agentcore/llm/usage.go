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
}

// Cost returns the dollars that usage costs at this price.
func (p Price) Cost(usage Usage) float64 {
	return (p.Input*float64(usage.Input) + p.CacheRead*float64(usage.CacheRead) +
		p.CacheWrite*float64(usage.CacheWrite) + p.Output*float64(usage.Output)) / 1e6
}
