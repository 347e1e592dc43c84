package wire

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/azure"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
)

// OpenAI is the connection that the Responses and Chat adapters share.
type OpenAI struct {
	Target
	prefix string // of every path
	// execute is one method of the SDK's client. A field of the client's own type
	// would make the linker keep every service of the SDK.
	execute func(ctx context.Context, method, path string, body, into any, options ...option.RequestOption) error
}

// NewOpenAI connects to a target. It avoids the SDK's constructor, which would
// send OPENAI_* variables to whichever server this is.
func NewOpenAI(target Target) *OpenAI {
	options := []option.RequestOption{option.WithBaseURL(target.BaseURL + "/"), option.WithHTTPClient(Client()), option.WithAPIKey(target.Key)}
	prefix := ""
	if target.Provider == "azure" { // its options add /openai to each path, and may choose the transport
		direct := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		prefix, options = "v1/", []option.RequestOption{
			azure.WithEndpoint(strings.TrimSuffix(target.BaseURL, "/openai/v1"), "v1"), azure.WithAPIKey(target.Key),
			azure.WithUnsafeAllowHTTP(), // on loopback only
			option.WithHTTPClient(direct), option.WithMiddleware(inspect),
		}
	}
	client := &openai.Client{Options: append(options, option.WithMaxRetries(0))}
	return &OpenAI{target, prefix, client.Execute}
}

// Stream posts a body and passes on each event's data until take has the last.
func (o *OpenAI) Stream(ctx context.Context, path string, body any, take func(data []byte) (last bool, err error)) error {
	data, err := Marshal(body)
	if err != nil {
		return Unsendable(err)
	}
	var response *http.Response
	if err := o.execute(ctx, http.MethodPost, o.prefix+path, data, &response, option.WithHeader("Content-Type", "application/json")); err != nil {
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
func (o *OpenAI) Probe(ctx context.Context) error {
	path := "models"
	switch o.Provider {
	case "openai":
		path += "/" + url.PathEscape(o.ID)
	case "openrouter": // its list of models is public
		path = "key"
	}
	return o.execute(ctx, http.MethodGet, o.prefix+path, nil, new([]byte))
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
