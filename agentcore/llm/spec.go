package llm

// Spec names a model and says how to reach it.
type Spec struct {
	// Model is "provider/model".
	Model   string `json:"model"`
	BaseURL string `json:"base_url,omitempty"`
	// APIKey is never serialised. If empty, the provider's usual variable is read.
	APIKey string `json:"-"`
}
