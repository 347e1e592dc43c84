package llm

import "strings"

// Spec names a model and says how to reach it. Only Model is required.
type Spec struct {
	// Model is "provider/model".
	Model   string `json:"model"`
	BaseURL string `json:"base_url,omitempty"`
	// APIKey is never serialised. If empty, the environment's key is used, but
	// only for the endpoint that the environment meant it for.
	APIKey string `json:"-"`
	// Headers go with every request, one "Name: value" a line. They are treated as
	// a key is: never serialised, masked, and bound to their address.
	Headers string `json:"-"`
	// API overrides the wire format that the provider is known to speak.
	API API `json:"api,omitempty"`
	// Region and Project locate a model on Bedrock or Vertex.
	Region  string `json:"region,omitempty"`
	Project string `json:"project,omitempty"`

	// Effort is one of [Efforts], and high by default. A model gets the nearest
	// level that it has.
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

// Efforts returns the levels of reasoning, lowest first.
func Efforts() []string { return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"} }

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

// Keys returns every key and header value in the spec, so that they can be masked.
func (s *Spec) Keys() []string {
	if s == nil {
		return nil
	}
	var keys []string
	if s.APIKey != "" {
		keys = append(keys, s.APIKey)
	}
	keys = append(keys, headerSecrets(s.Headers)...)
	for _, other := range []*Spec{s.Fallback, s.Vision, s.Summary} {
		keys = append(keys, other.Keys()...)
	}
	return keys
}

// headerSecrets leaves out values such as 2.0 or anthropic, which cannot be secret
// and would be masked wherever they stand.
func headerSecrets(headers string) (secrets []string) {
	const shortestSecret, longestWord = 6, 15
	for line := range strings.Lines(headers) {
		_, value, _ := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		scheme, token, _ := strings.Cut(value, " ")
		if strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "Basic") {
			value = strings.TrimSpace(token)
		}
		isWord := len(value) <= longestWord && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == ""
		if len(value) >= shortestSecret && !isWord {
			secrets = append(secrets, value)
		}
	}
	return secrets
}
