package provider

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/vertex"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/genai"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/gemini"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/messages"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

const credentialTime = 30 * time.Second

func (p place) checkCloud(env environment) error {
	if !p.onCloud() {
		return nil
	}
	address, _ := url.Parse(p.BaseURL) // checkAddress reports a wrong one
	atGoogle := address != nil && address.Scheme == "https" && strings.HasSuffix(address.Host, ".googleapis.com")
	own := p.BaseURL == "" || p.BaseURL == env.get("LLM_BASE_URL") || p.host.name == "vertex" && atGoogle
	switch {
	case p.Region == "":
		return fmt.Errorf("%s has no region: set AWS_REGION", p.Model)
	case strings.Trim(p.Region, "abcdefghijklmnopqrstuvwxyz0123456789-") != "": // it becomes part of a host name
		return fmt.Errorf("%q is not a region: set AWS_REGION or GOOGLE_CLOUD_LOCATION to one, "+
			"such as us-east-1 or global", p.Region)
	case p.host.name == "vertex" && (p.Project == "" || strings.ContainsAny(p.Project, "/?# ")):
		return fmt.Errorf("%s needs a project: set GOOGLE_CLOUD_PROJECT to its id", p.Model)
	case p.host.name == "bedrock" && !strings.Contains(p.id, "claude") && !strings.HasPrefix(p.id, "arn:"):
		return fmt.Errorf("%s is not a Claude model: reach it through a gateway such as LiteLLM, with LLM_BASE_URL",
			p.Model)
	case p.APIKey == "" && !own:
		return fmt.Errorf("%s: this machine's cloud credentials go only to the address in LLM_BASE_URL: "+
			"set that, or give a key", p.Model)
	}
	return nil
}

// onBedrock uses the key as a Bedrock API key, or else AWS's usual credentials.
func onBedrock(p place, target wire.Target) (wire.Adapter, error) {
	// Bedrock has the SDK's own API version only for Claude 4.7 and later.
	version := option.WithHeader("Anthropic-Version", "bedrock-2023-05-31")
	if p.APIKey != "" {
		token := bedrock.NewStaticBearerTokenProvider(p.APIKey)
		settings := aws.Config{Region: p.Region, BearerAuthTokenProvider: token}
		// The SDK prefers a token in the environment to the one it is given.
		ownKey := option.WithMiddleware(func(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
			r.Header.Set("Authorization", "Bearer "+p.APIKey)
			return next(r)
		})
		adapter := messages.New(target, bedrock.WithConfig(settings), version, ownKey)
		return signedIn{adapter, func(context.Context) error { return nil }}, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), credentialTime)
	defer cancel()
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(p.Region))
	if err != nil {
		return nil, noCredentials(p, err)
	}
	return signedIn{messages.New(target, bedrock.WithConfig(settings), version), func(ctx context.Context) error {
		_, err := settings.Credentials.Retrieve(ctx)
		return noCredentials(p, err)
	}}, nil
}

// onVertex uses the key as an access token, or else Google's default credentials.
func onVertex(p place, target wire.Target) (adapter wire.Adapter, err error) {
	credentials := &google.Credentials{TokenSource: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: p.APIKey})}
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: credentialTime})
	if p.APIKey == "" {
		credentials, err = google.FindDefaultCredentials(ctx, "https://www.googleapis.com/auth/cloud-platform")
		if err != nil {
			return nil, noCredentials(p, err)
		}
	}
	if p.api() == llm.Messages {
		adapter = messages.New(target, vertex.WithCredentials(ctx, p.Region, p.Project, credentials))
	} else {
		signing := &oauth2.Transport{Base: wire.Client().Transport, Source: credentials.TokenSource}
		adapter, err = gemini.New(target, &genai.ClientConfig{
			Backend:    genai.BackendVertexAI,
			Project:    p.Project,
			Location:   p.Region,
			HTTPClient: &http.Client{Transport: signing},
		})
	}
	return signedIn{adapter, func(context.Context) error {
		_, err := credentials.TokenSource.Token()
		return noCredentials(p, err)
	}}, err
}

func noCredentials(p place, err error) error {
	if err == nil {
		return nil
	}
	remedy := "GOOGLE_APPLICATION_CREDENTIALS"
	if p.host.name == "bedrock" {
		remedy = "AWS_BEARER_TOKEN_BEDROCK or AWS credentials"
	}
	return &llm.Error{Kind: llm.Unauthorized, Message: fmt.Sprintf("no usable credentials; set %s (%v)", remedy, err)}
}

// signedIn tells a failure to get credentials from an outage. Getting them is
// also all that a cloud lets us check for free.
type signedIn struct {
	wire.Adapter
	signIn func(context.Context) error // cached by the cloud's library
}

func (s signedIn) Probe(ctx context.Context) (wire.Description, error) {
	return wire.Description{}, s.signIn(ctx)
}

func (s signedIn) Send(ctx context.Context, request wire.Request) (llm.Response, error) {
	if err := s.signIn(ctx); err != nil {
		return llm.Response{}, err
	}
	return s.Adapter.Send(ctx, request)
}
