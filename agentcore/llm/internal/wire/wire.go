// Package wire holds what is the same for every provider's API: preparing a
// history, deadlines, retries, sorting failures and pricing. An [Adapter] is
// left with translating one request and reading one stream.
package wire

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// Adapter speaks one wire format, through [Client].
type Adapter interface {
	// Send makes one attempt. The request's history is valid, its output limit is
	// set, and its images and Natives can all be sent. Beside an error, the
	// response holds what had come of the reply and its usage.
	Send(ctx context.Context, request Request) (llm.Response, error)
	// Probe makes a free request that needs the key, and returns what the answer
	// says of the model.
	Probe(ctx context.Context) (Description, error)
}

// Target is the model that an adapter talks to.
type Target struct {
	Provider string
	ID       string // the provider's own name for the model
	BaseURL  string // with the API's version, and no final slash
	Key      string
	Header   http.Header // sent with every request
}

// Request is what an adapter sends.
type Request struct {
	llm.Request
	Effort   string // a level that the model has, or empty
	Sampling Sampling
}

// Description is what a server says of its model. A zero field was not told.
type Description struct {
	Window, MaxOutput int
	SeesImages        *bool
	Efforts           []string
	Price             llm.Price
	Retires           string // YYYY-MM-DD
	Retired           bool
	// LacksTools is set if the chat template has no place for tools. llama.cpp then
	// drops them, and past calls, without a word.
	LacksTools bool
	Sampling   Sampling
}

// UsualEfforts returns the levels of a model that is only known to reason.
func UsualEfforts() []string { return []string{"low", "medium", "high"} }

// Sampling is sent only to a server that would otherwise override the model's own.
type Sampling struct {
	Temperature *float64 `json:"temperature,omitempty"`
	TopP        *float64 `json:"top_p,omitempty"`
}

// NoSignature is what Gemini takes for the signature of a call that it did not make.
const NoSignature = "skip_thought_signature_validator"

// ErrCutOff reports a stream that ended before its last event.
var ErrCutOff = errors.New("the reply broke off")

// ErrGarbled reports a reply that was paid for but cannot be used. It is retried
// only a few times.
var ErrGarbled = errors.New("the model garbled its reply")

// Marshal encodes JSON without the escapes for HTML, which only add bytes.
func Marshal(value any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), err
}

// Native wraps what an adapter must have back; [Model] adds its name.
func Native(value any) (*llm.Native, error) {
	data, err := Marshal(value)
	return &llm.Native{Data: data}, err
}

// Object returns a call's arguments if they are a JSON object, else an empty
// one: most servers refuse a history that holds a model's broken JSON.
func Object(arguments string) json.RawMessage {
	data := bytes.TrimSpace([]byte(strings.ToValidUTF8(arguments, "\uFFFD")))
	if len(data) == 0 || data[0] != '{' || !json.Valid(data) {
		return json.RawMessage("{}")
	}
	return data
}

// DataURL returns an image in the form that OpenAI's APIs take.
func DataURL(image llm.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// Blank reports whether text is only white space, which some APIs refuse.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// CacheMark is Anthropic's cache breakpoint, which gateways pass on.
type CacheMark struct {
	Type string `json:"type"`
}

// Mark returns a breakpoint.
func Mark() *CacheMark { return &CacheMark{Type: "ephemeral"} }

// CachePoints returns the messages that get a breakpoint: the end of the request
// before this one, which finds its entry however many blocks came since, and the
// end of this one, unless it is a side call that nothing will continue.
func CachePoints(request Request) (previous, last int) {
	previous, last = -1, len(request.Messages)-1
	for i := last; i > 0 && previous < 0; i-- {
		if request.Messages[i].Role == llm.Assistant && request.Messages[i-1].Role == llm.User {
			previous = i - 1
		}
	}
	if isSideCall(request.Request) {
		last = -1
	}
	return previous, last
}

func isSideCall(request llm.Request) bool {
	return request.Purpose != "" && request.Purpose != llm.PurposeDelegate
}

// ThinkingBudget turns an effort into tokens, for models that have no levels.
// Half of the output limit is always left for the answer.
func ThinkingBudget(effort string, outputLimit int) int {
	budgets := map[string]int{"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 24576, "max": 24576}
	return min(budgets[effort], outputLimit/2)
}

// Unsendable reports a request that cannot be encoded, which no retry will mend.
func Unsendable(err error) error {
	return &llm.Error{Kind: llm.Invalid, Message: "the request cannot be encoded: " + err.Error()}
}

// Usage splits a count of prompt tokens that includes the cached ones.
func Usage(prompt, cacheRead, cacheWrite, output int) llm.Usage {
	cacheRead, cacheWrite = max(cacheRead, 0), max(cacheWrite, 0)
	input := max(prompt-cacheRead-cacheWrite, 0)
	return llm.Usage{Input: input, CacheRead: cacheRead, CacheWrite: cacheWrite, Output: max(output, 0)}
}

// SafeName returns a call's id or name in a form that the makers' APIs accept.
// Another provider's ids and a model's invented names may hold anything.
func SafeName(name string) string {
	odd := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
	}
	if name != "" && len(name) <= 64 && !strings.ContainsFunc(name, odd) {
		return name
	}
	return fmt.Sprintf("x%.12x", sha256.Sum256([]byte(name)))
}

// Elements splits a Native that is a JSON array, ready to be encoded again.
func Elements(native *llm.Native) []any {
	if native == nil {
		return nil
	}
	var elements []any
	for _, element := range gjson.ParseBytes(native.Data).Array() {
		elements = append(elements, json.RawMessage(element.Raw))
	}
	return elements
}
