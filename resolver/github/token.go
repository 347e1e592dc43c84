package github

import (
	"context"
	"net/http"
	"sync"
	"time"

	gh "github.com/google/go-github/v66/github"
	"golang.org/x/oauth2"
)

// renewalMargin leaves a token handed to git enough life for a slow push.
const renewalMargin = 10 * time.Minute

// tokenError is a failure to make a token, which has had its own retries.
type tokenError struct{ error }

func (e tokenError) Unwrap() error { return e.error }

// Token gives a token for git, whose user name is then "x-access-token". Ask
// again for each git command: an App's token is renewed before it expires.
func (c *Client) Token(ctx context.Context) (string, error) {
	token, err := c.currentToken(ctx, nil)
	if err != nil {
		return "", err
	}
	return token.AccessToken, nil
}

// currentToken replaces the token if it is near its end, or is the rejected one.
func (c *Client) currentToken(ctx context.Context, rejected *oauth2.Token) (*oauth2.Token, error) {
	stale := func(token *oauth2.Token) bool {
		return token == rejected || !token.Expiry.IsZero() && time.Until(token.Expiry) < renewalMargin
	}
	token, err := c.token.renew(ctx, stale, c.newToken)
	if err == nil && c.access.OnToken != nil {
		once, _ := c.announced.LoadOrStore(token, &sync.Once{})
		once.(*sync.Once).Do(func() { c.access.OnToken(token.AccessToken) })
	}
	return token, err
}

func (c *Client) newToken(ctx context.Context) (*oauth2.Token, error) {
	app := c.host.app
	if app == nil {
		return &oauth2.Token{AccessToken: c.host.token}, nil
	}
	id, err := c.installation.get(ctx, func(ctx context.Context) (int64, error) {
		if c.access.Installation != 0 {
			return c.access.Installation, nil
		}
		installation, err := app.Installation(ctx, c.owner, c.name)
		return installation.ID, err
	})
	if err != nil {
		return nil, err
	}
	made, _, err := app.rest.Apps.CreateInstallationToken(repeatable(ctx), id, &gh.InstallationTokenOptions{Repositories: []string{c.name}})
	if err != nil {
		return nil, explain(err, "get an installation token for "+c.FullName(), "")
	}
	token := &oauth2.Token{AccessToken: made.GetToken(), Expiry: made.GetExpiresAt().Time}
	if c.access.Share == "" {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.minted = append(c.minted, token)
	}
	return token, nil
}

// Revoke ends the installation tokens that this client made. A token that the
// user gave is left alone, and so is a shared one.
func (c *Client) Revoke(ctx context.Context) error {
	c.mu.Lock()
	minted := c.minted
	c.minted = nil
	c.mu.Unlock()
	var failure error
	for _, token := range minted {
		rest := newREST(c.host.endpoints, &oauth2.Transport{Source: oauth2.StaticTokenSource(token), Base: c.host.network})
		if _, err := rest.Apps.RevokeInstallationToken(ctx); err != nil && statusOf(err) != http.StatusUnauthorized {
			failure = explain(err, "revoke the installation token", "")
		}
	}
	return failure
}

// tokenTransport signs API requests with a client's current token.
type tokenTransport struct{ client *Client }

func (t tokenTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, token, err := t.send(req, nil)
	if err != nil || resp.StatusCode != http.StatusUnauthorized || t.client.host.app == nil {
		return resp, err
	}
	// The token ended early by our clock, or was revoked.
	resp.Body.Close()
	resp, _, err = t.send(req, token)
	return resp, err
}

func (t tokenTransport) send(req *http.Request, rejected *oauth2.Token) (*http.Response, *oauth2.Token, error) {
	token, err := t.client.currentToken(req.Context(), rejected)
	if err != nil {
		return nil, nil, tokenError{err}
	}
	if req, err = rewind(req.Context(), req); err != nil {
		return nil, nil, err
	}
	token.SetAuthHeader(req)
	resp, err := t.client.host.network.RoundTrip(req)
	return resp, token, err
}
