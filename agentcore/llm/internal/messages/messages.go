// Package messages speaks Anthropic's Messages API. The SDK connects, signs and
// frames the stream. Bodies are small structs of our own, which encode many
// times faster than its unions and pass unknown blocks back untouched.
package messages

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"
	"github.com/tidwall/gjson"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

type adapter struct {
	wire.Target
	// execute is kept in place of the client, for the reason given in [wire.OpenAI].
	execute func(ctx context.Context, method, path string, body, into any, options ...option.RequestOption) error
}

// New returns an adapter. The options of a cloud or of an identity take the place
// of the target's key. The SDK's constructor is avoided because it reads the
// environment.
func New(target wire.Target, signIn ...option.RequestOption) wire.Adapter {
	options := []option.RequestOption{option.WithHTTPClient(wire.Client()), option.WithMaxRetries(0)}
	options = append(options, signIn...)
	if len(signIn) == 0 && target.Key != "" {
		options = append(options, option.WithAPIKey(target.Key))
		if !strings.HasPrefix(target.BaseURL, "https://api.anthropic.com/") {
			// Many imitations know only the older header.
			options = append(options, option.WithHeader("X-Api-Key", target.Key))
		}
	}
	for name := range target.Header {
		options = append(options, option.WithHeader(name, target.Header.Get(name)))
	}
	if target.BaseURL != "" {
		options = append(options, option.WithBaseURL(strings.TrimSuffix(target.BaseURL, "/v1")+"/"))
	}
	client := &anthropic.Client{Options: options}
	return &adapter{target, client.Execute}
}

func (a *adapter) Send(ctx context.Context, request wire.Request) (llm.Response, error) {
	data, err := wire.Marshal(encode(a.Target, request))
	if err != nil {
		return llm.Response{}, wire.Unsendable(err)
	}
	var response *http.Response
	asJSON := option.WithHeader("Content-Type", "application/json")
	if err := a.execute(ctx, http.MethodPost, "v1/messages", data, &response, asJSON); err != nil {
		return llm.Response{}, err
	}
	defer response.Body.Close()
	var reply reply
	last := false
	for events := ssestream.NewDecoder(response); !last && err == nil && events.Next(); {
		last, err = reply.take(events.Event().Data)
	}
	if !last && err == nil {
		err = wire.ErrCutOff
	}
	answer, unreadable := reply.response()
	return answer, cmp.Or(err, unreadable)
}

func (a *adapter) Probe(ctx context.Context) (wire.Description, error) {
	var data []byte
	err := a.execute(ctx, http.MethodGet, "v1/models/"+url.PathEscape(a.ID), nil, &data)
	model := gjson.ParseBytes(data)
	told := wire.Description{
		Window:    max(int(model.Get("max_input_tokens").Int()), 0),
		MaxOutput: max(int(model.Get("max_tokens").Int()), 0),
		Retired:   model.Get("lifecycle").Str == "retired",
	}
	told.Retires, _, _ = strings.Cut(model.Get("retires_at").Str, "T")
	if sees := model.Get("capabilities.image_input.supported"); sees.IsBool() {
		told.SeesImages = new(sees.Bool())
	}
	for _, level := range llm.Efforts() {
		if model.Get("capabilities.effort." + level + ".supported").Bool() {
			told.Efforts = append(told.Efforts, level)
		}
	}
	return told, err
}
