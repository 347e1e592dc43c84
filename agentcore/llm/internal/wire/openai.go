package wire

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/azure"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// OpenAI is the connection that the Responses and Chat adapters share.
type OpenAI struct {
	Target
	prefix string // of every path
	// execute is one method of the SDK's client. A field of the client's own type
	// would make the linker keep every service of the SDK.
	execute func(ctx context.Context, method, path string, body, into any, options ...option.RequestOption) error
}

// NewOpenAI connects to a target. A signIn option takes the place of its key. It
// avoids the SDK's constructor, which would send OPENAI_* variables to whichever
// server this is.
func NewOpenAI(target Target, signIn option.RequestOption) *OpenAI {
	options := []option.RequestOption{option.WithBaseURL(target.BaseURL + "/"), option.WithHTTPClient(Client())}
	key := option.WithAPIKey(target.Key)
	prefix := ""
	if target.Provider == "azure" { // its options add /openai to each path, and may choose the transport
		stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		prefix = "v1/"
		key = azure.WithAPIKey(target.Key)
		options = []option.RequestOption{
			azure.WithEndpoint(strings.TrimSuffix(target.BaseURL, "/openai/v1"), "v1"),
			azure.WithUnsafeAllowHTTP(), // on loopback only
			option.WithHTTPClient(&http.Client{CheckRedirect: stay}),
		}
	}
	if signIn != nil {
		key = signIn
	}
	options = append(options, key, option.WithMaxRetries(0))
	if target.Provider == "azure" {
		options = append(options, option.WithMiddleware(inspect))
	}
	for name := range target.Header {
		options = append(options, option.WithHeader(name, target.Header.Get(name)))
	}
	client := &openai.Client{Options: options}
	return &OpenAI{target, prefix, client.Execute}
}

// Stream posts a body and passes on each event's data until take has the last.
func (o *OpenAI) Stream(ctx context.Context, path string, body any, take func([]byte) (last bool, err error)) error {
	data, err := Marshal(body)
	if err != nil {
		return Unsendable(err)
	}
	var response *http.Response
	asJSON := option.WithHeader("Content-Type", "application/json")
	if err := o.execute(ctx, http.MethodPost, o.prefix+path, data, &response, asJSON); err != nil {
		return err
	}
	defer response.Body.Close()
	for events := ssestream.NewDecoder(response); events.Next(); {
		if last, err := take(events.Event().Data); last || err != nil {
			return err
		}
	}
	return ErrCutOff
}

// Probe implements [Adapter].
func (o *OpenAI) Probe(ctx context.Context) (Description, error) {
	switch o.Provider {
	case "openai":
		model, err := o.get(ctx, "models/"+url.PathEscape(o.ID))
		return Description{Retires: model.Get("shutdown_date").Str}, err
	case "openrouter": // its list of models is public
		if _, err := o.get(ctx, "key"); err != nil {
			return Description{}, err
		}
	}
	list, err := o.get(ctx, "models")
	for _, model := range list.Get("data").Array() {
		if model.Get("id").Str == o.ID {
			return o.describe(model), nil
		}
	}
	return Description{}, err
}

func (o *OpenAI) get(ctx context.Context, path string) (gjson.Result, error) {
	var data []byte
	err := o.execute(ctx, http.MethodGet, o.prefix+path, nil, &data)
	return gjson.ParseBytes(data), err
}

// describe reads an entry of a list of models. Servers add fields of their own to
// OpenAI's, and only OpenRouter's prices have a unit that we know.
func (o *OpenAI) describe(model gjson.Result) Description {
	number := func(paths ...string) (found int) {
		for _, path := range paths {
			found = cmp.Or(found, max(int(model.Get(path).Int()), 0))
		}
		return found
	}
	told := Description{
		Window:    number("max_input_tokens", "context_length", "context_window", "max_model_len"),
		MaxOutput: number("max_output_tokens", "max_completion_tokens", "top_provider.max_completion_tokens"),
	}
	if inputs := model.Get("architecture.input_modalities"); inputs.IsArray() {
		told.SeesImages = new(strings.Contains(inputs.Raw, `"image"`))
	}
	if strings.Contains(model.Get("supported_parameters").Raw, `"reasoning"`) {
		told.Efforts = UsualEfforts()
	}
	if o.Provider == "openrouter" {
		rate := func(name string) float64 { return max(model.Get("pricing."+name).Float()*1e6, 0) }
		told.Price = llm.Price{
			Input:      rate("prompt"),
			CacheRead:  rate("input_cache_read"),
			CacheWrite: rate("input_cache_write"),
			Output:     rate("completion"),
		}
	}
	return told
}

// OpenAIDetails says which of a prompt's tokens met the cache.
type OpenAIDetails struct {
	Read    int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}

// OpenAIReasons reports whether id names one of OpenAI's hosted reasoning models.
func OpenAIReasons(id string) bool {
	version, gpt := strings.CutPrefix(id, "gpt-")
	if gpt {
		return version >= "5" && version < ":" && !strings.Contains(id, "-chat")
	}
	return id >= "o1" && id < "o:" || strings.HasPrefix(id, "codex-")
}
