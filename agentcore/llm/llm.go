// Package llm is the provider-neutral form of a conversation with a language
// model. The packages below it translate that form to each provider's API.
package llm

import (
	"context"
	"encoding/json"
)

// Model answers requests. It is safe for concurrent use.
type Model interface {
	// Complete returns the next assistant message. It retries what is worth
	// retrying, so an error is final; failures of the provider are an *Error.
	// Beside an error, the response holds the cost of what was billed in vain.
	Complete(ctx context.Context, request Request) (Response, error)
	Info() Info
}

// Check asks the provider, free of charge, whether it accepts the model's key
// and name. A model takes part by having a Check method; nil means that nothing
// was found wrong.
func Check(ctx context.Context, model Model) error {
	if checker, ok := model.(interface{ Check(context.Context) error }); ok {
		return checker.Check(ctx)
	}
	return nil
}

// Describe returns a model's Info after its provider has been asked about it,
// which is done once. A model takes part by having a Describe method.
func Describe(ctx context.Context, model Model) Info {
	if describer, ok := model.(interface{ Describe(context.Context) Info }); ok {
		return describer.Describe(ctx)
	}
	return model.Info()
}

// Keys returns the keys that a model sends, so that they can be masked. A model
// takes part by having a Keys method.
func Keys(model Model) []string {
	if keeper, ok := model.(interface{ Keys() []string }); ok {
		return keeper.Keys()
	}
	return nil
}

// Info holds the facts about a model that budgets and condensers need.
type Info struct {
	Name            string // provider/model
	ContextWindow   int
	MaxOutputTokens int
	SeesImages      bool
	Price           Price
	// PriceAssumed says that Price is a guess.
	PriceAssumed bool
	// Retires is the day, as YYYY-MM-DD, from which the model may be gone.
	Retires string
}

// Request is everything that the model sees for one reply.
type Request struct {
	System   string
	Tools    []ToolDefinition
	Messages []Message
	// MaxOutputTokens lowers the model's own limit when it is positive.
	MaxOutputTokens int
	// CacheKey is the same for all requests that share a prefix.
	CacheKey string
	// Purpose is empty for a step of the agent and names any side call.
	Purpose string
	// Wasted, if set, is told the cost of each failed attempt that was billed,
	// before the next is made. The response's Cost includes it too.
	Wasted func(dollars float64) `json:"-"`
}

// OutputLimit returns how many tokens a model may write for this request.
func (r Request) OutputLimit(model Info) int {
	if r.MaxOutputTokens > 0 && (model.MaxOutputTokens <= 0 || r.MaxOutputTokens < model.MaxOutputTokens) {
		return r.MaxOutputTokens
	}
	return model.MaxOutputTokens
}

// PurposeSummary marks the request that condenses a history.
const PurposeSummary = "summary"

// PurposeDelegate marks a step of a sub-agent for which a cheap model will do.
const PurposeDelegate = "delegate"

// ToolDefinition describes a tool to the model.
type ToolDefinition struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	// FreeText, if set, lets a model that can do so write the tool's input as it
	// is, with no JSON around it. The [Call] holds JSON all the same.
	FreeText *FreeText `json:"free_text,omitempty"`
}

// FreeText describes a tool whose whole input is one text.
type FreeText struct {
	// Argument names the string in the tool's schema that holds the text.
	Argument string `json:"argument"`
	// Grammar, if set, is a Lark grammar that the text must follow.
	Grammar string `json:"grammar,omitempty"`
}

// Role says who wrote a message.
type Role string

// The roles. Tool results travel in user messages.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one turn. The user message after an assistant message with calls
// holds one result for each of them, and its text comes after those results.
type Message struct {
	Role    Role     `json:"role"`
	Text    string   `json:"text,omitempty"`
	Images  []Image  `json:"images,omitempty"`
	Calls   []Call   `json:"calls,omitempty"`
	Results []Result `json:"results,omitempty"`
	Native  *Native  `json:"native,omitempty"`
}

// Native is an assistant message as its provider sent it, kept only when it
// holds what Text and Calls cannot: reasoning, signatures, phases. The model
// that wrote it gets it back unchanged; any other model ignores it. It must be
// dropped when anything before it in the history changes.
type Native struct {
	Model string          `json:"model"`
	Data  json.RawMessage `json:"data"`
	// Restart says that the provider refused the model's earlier Natives and
	// wrote this reply without them, so they are not sent again.
	Restart bool `json:"restart,omitempty"`
}

// The strictest limits that any provider puts on an image, before base64.
const (
	MaxImageBytes = 3_750_000
	MaxImageSide  = 8000
)

// ImageTypes returns the media types that models read.
func ImageTypes() []string { return []string{"image/jpeg", "image/png", "image/gif", "image/webp"} }

// Image is a picture whose media type was sniffed, and is one of [ImageTypes].
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Call asks for a tool. Its ID is never empty and is unique in a conversation.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is the model's own text, which may not be valid JSON.
	Arguments string `json:"arguments"`
}

// Result answers a call.
type Result struct {
	CallID  string  `json:"call_id"`
	Text    string  `json:"text"`
	Images  []Image `json:"images,omitempty"`
	IsError bool    `json:"is_error,omitempty"`
}

// StopReason says why a reply ended.
type StopReason string

// The reasons for which a reply ends.
const (
	StopComplete  StopReason = "complete"
	StopTruncated StopReason = "truncated"
	StopRefused   StopReason = "refused"
)

// Response is a reply and what it cost.
type Response struct {
	Message Message    `json:"message"`
	Stop    StopReason `json:"stop"`
	Model   string     `json:"model"`
	Usage   Usage      `json:"usage"`
	Cost    float64    `json:"cost"` // dollars
	// CostGuessed says that some of Cost comes from a price that is a guess.
	CostGuessed bool `json:"cost_guessed,omitempty"`
	// Refusal is the provider's reason for [StopRefused], if it gave one.
	Refusal string `json:"refusal,omitempty"`
}

// AddCost counts what an earlier attempt at the same request has cost.
func (r *Response) AddCost(earlier Response) {
	r.Cost += earlier.Cost
	r.CostGuessed = r.CostGuessed || earlier.CostGuessed
}
