// Package github is the bot's only door to GitHub's REST and GraphQL APIs.
//
// A [Host] is one GitHub with one set of credentials, and a [Client] is its view
// of one repository. Both are safe for concurrent use and return plain structs.
// Calls wait out rate limits within the context's deadline, reads are retried,
// and every write is safe to repeat. The retries last seconds; a caller with more
// time asks [Passing] whether to try again.
package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode"

	gh "github.com/google/go-github/v66/github"
)

// Options say which GitHub to use, and as whom. App credentials win over a token.
type Options struct {
	Endpoints  Endpoints // any one implies the others; none means github.com
	Token      string
	AppID      string
	PrivateKey string // a PEM, also with \n escapes, or the path of one
}

// Host is one GitHub with one set of credentials.
type Host struct {
	endpoints Endpoints
	network   http.RoundTripper
	token     string
	app       *App
	identity  cached[Identity]
	shared    sharedTokens
	minted    sync.Map // each unshared *oauth2.Token that is not revoked, to the *Client that made it
}

// New checks the options, and makes no call.
func New(options Options) (*Host, error) {
	endpoints, err := options.Endpoints.Complete()
	if err != nil {
		return nil, err
	}
	h := &Host{endpoints: endpoints, network: newNetwork(), token: strings.TrimSpace(options.Token)}
	appID, key := strings.TrimSpace(options.AppID), strings.TrimSpace(options.PrivateKey)
	switch {
	case appID != "" || key != "":
		h.app, err = newApp(h, appID, key)
		if err != nil {
			return nil, err
		}
	case h.token == "":
		return nil, errors.New("no GitHub credentials; set GITHUB_TOKEN, or GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY")
	case strings.ContainsFunc(h.token, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII }):
		return nil, errors.New("GITHUB_TOKEN holds a space or a character that no token has; paste the token alone")
	}
	return h, nil
}

// Endpoints gives all three addresses.
func (h *Host) Endpoints() Endpoints { return h.endpoints }

// App gives the calls that an App makes as itself, or nil with a token.
func (h *Host) App() *App { return h.app }

func newNetwork() http.RoundTripper {
	return &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		ForceAttemptHTTP2:     true,
		MaxIdleConnsPerHost:   16,
		IdleConnTimeout:       90 * time.Second,
		TLSHandshakeTimeout:   15 * time.Second,
		ResponseHeaderTimeout: time.Minute,
	}
}

// newREST makes a go-github client that sends through authenticated.
func newREST(endpoints Endpoints, authenticated http.RoundTripper) *gh.Client {
	client := gh.NewClient(&http.Client{
		Transport: retryTransport{next: authenticated},
		// A renamed repository redirects. Credentials must not follow it to another host.
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects || !within(req.URL, endpoints.API) {
				message := "with a redirect to " + req.URL.Host + ", which was not followed"
				return &Error{Status: req.Response.StatusCode, Message: message}
			}
			return nil
		},
	})
	client.BaseURL, _ = url.Parse(endpoints.API + "/") // checked by Complete
	client.UserAgent = "resolver"
	return client
}

const (
	maxRedirects = 5
	pageSize     = 100
)

// allPages gathers every page of a REST listing.
func allPages[T any](list func(gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	var all []T
	for options := (gh.ListOptions{PerPage: pageSize}); ; {
		page, resp, err := list(options)
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
		if resp.NextPage <= options.Page {
			return all, nil
		}
		options.Page = resp.NextPage
	}
}

// call makes a request for which go-github's own types do not fit.
func call(ctx context.Context, rest *gh.Client, method, path string, body, result any) error {
	req, err := rest.NewRequest(method, path, body)
	if err != nil {
		return err
	}
	_, err = rest.Do(ctx, req, result)
	if _, accepted := errors.AsType[*gh.AcceptedError](err); accepted {
		return nil
	}
	return err
}
