package llm

// Spec names a model and says how to reach it. Only Model is required.
type Spec struct {
	// Model is "provider/model".
	Model   string `json:"model"`
	BaseURL string `json:"base_url,omitempty"`
	// APIKey is never serialised. If empty, the environment's key is used, but
	// only for the endpoint that the environment meant it for.
	APIKey string `json:"-"`
	// API overrides the wire format that the provider is known to speak.
	API API `json:"api,omitempty"`
	// Region and Project locate a model on Bedrock or Vertex.
	Region  string `json:"region,omitempty"`
	Project string `json:"project,omitempty"`

	// Effort is none, minimal, low, medium, high, xhigh or max. A model gets the
	// nearest level that it has.
	Effort string `json:"effort,omitempty"`
	// TextTools describes tools in the prompt and reads calls out of the reply's
	// text, for a model that cannot call them itself.
	TextTools bool `json:"text_tools,omitempty"`

	// These override what the catalogue says of the model.
	Price           *Price `json:"price,omitempty"`
	ContextWindow   int    `json:"context_window,omitempty"`
	MaxOutputTokens int    `json:"max_output_tokens,omitempty"`
	SeesImages      *bool  `json:"sees_images,omitempty"`

	// StallSeconds is how long the server may be silent.
	StallSeconds float64 `json:"stall_seconds,omitempty"`
	// RetrySeconds is how long to keep trying after a request first fails.
	RetrySeconds float64 `json:"retry_seconds,omitempty"`

	// Fallback answers during an outage, Vision when the history has images, and
	// Summary when the purpose is [PurposeSummary] or [PurposeDelegate]. One of the
	// same provider that has no address and no key of its own takes this Spec's.
	Fallback *Spec `json:"fallback,omitempty"`
	Vision   *Spec `json:"vision,omitempty"`
	Summary  *Spec `json:"summary,omitempty"`
}

// API is a wire format.
type API string

// The wire formats.
const (
	Messages  API = "messages"  // Anthropic Messages
	Responses API = "responses" // OpenAI Responses
	Chat      API = "chat"      // OpenAI Chat Completions
	Gemini    API = "gemini"
)

// Clone returns a copy that shares nothing with s.
func (s Spec) Clone() Spec {
	if s.Price != nil {
		s.Price = new(*s.Price)
	}
	if s.SeesImages != nil {
		s.SeesImages = new(*s.SeesImages)
	}
	for _, other := range []**Spec{&s.Fallback, &s.Vision, &s.Summary} {
		if *other != nil {
			*other = new((*other).Clone())
		}
	}
	return s
}

// Keys returns every key in the spec, so that they can be masked.
func (s *Spec) Keys() []string {
	if s == nil {
		return nil
	}
	var keys []string
	if s.APIKey != "" {
		keys = append(keys, s.APIKey)
	}
	for _, other := range []*Spec{s.Fallback, s.Vision, s.Summary} {
		keys = append(keys, other.Keys()...)
	}
	return keys
}
