package github

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/sync/semaphore"
)

const (
	// renewalMargin leaves a token handed to git enough life for a slow push.
	renewalMargin = 10 * time.Minute
	// newTokenLag is how long parts of GitHub may refuse a token that another part has just made.
	newTokenLag = 10 * time.Second
)

// tokenError is a failure to get a token that works, which has had its own retries.
type tokenError struct{ error }

func (e tokenError) Unwrap() error { return e.error }

// tokenSource is an oauth2.TokenSource made of a function.
type tokenSource func() (*oauth2.Token, error)

func (f tokenSource) Token() (*oauth2.Token, error) { return f() }

// heldToken is a token with the time at which we got it.
type heldToken struct {
	*oauth2.Token
	since time.Time
}

func (t *heldToken) isNew() bool { return time.Since(t.since) < newTokenLag }

// tokenCache keeps a token between calls. An oauth2.TokenSource takes no context,
// so each call brings a source of its own.
type tokenCache struct {
	turn *semaphore.Weighted
	held atomic.Pointer[heldToken]
}

func newTokenCache() *tokenCache { return &tokenCache{turn: semaphore.NewWeighted(1)} }

func (c *tokenCache) get(ctx context.Context, source oauth2.TokenSource) (*heldToken, error) {
	if err := c.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.turn.Release(1)
	held := c.held.Load()
	if held == nil {
		held = &heldToken{}
	}
	token, err := oauth2.ReuseTokenSourceWithExpiry(held.Token, source, renewalMargin).Token()
	if err != nil {
		return nil, err
	}
	if token != held.Token {
		held = &heldToken{token, time.Now()}
		c.held.Store(held)
	}
	return held, nil
}

// Token gives a token for git, whose user name is then "x-access-token". Ask
// again for each git command: an App's token is renewed before it expires.
func (c *Client) Token(ctx context.Context) (string, error) {
	token, err := c.currentToken(ctx)
	if err != nil {
		return "", err
	}
	return token.AccessToken, nil
}

// RenewsToken reports whether the client makes its own tokens, as an App does.
func (c *Client) RenewsToken() bool { return c.host.app != nil }

// ForgetToken drops an App's token that git found expired, so that the next call
// makes a new one. A token that was given in the Options stays.
func (c *Client) ForgetToken() { c.tokens.held.Store(nil) }

func (c *Client) currentToken(ctx context.Context) (*heldToken, error) {
	token, err := c.tokens.get(ctx, tokenSource(func() (*oauth2.Token, error) { return c.newToken(ctx) }))
	if err == nil && c.access.OnToken != nil {
		once, _ := c.announced.LoadOrStore(token.AccessToken, &sync.Once{})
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
	token, err := app.installationToken(ctx, id, c.name)
	if err != nil {
		return nil, explain(err, "get an installation token for "+c.FullName(), "")
	}
	if c.access.Share == "" {
		c.host.minted.Store(token, c)
	}
	return token, nil
}

// Revoke ends the installation tokens that this client made. A token that the
// user gave is left alone, and so is a shared one.
func (c *Client) Revoke(ctx context.Context) error {
	return c.host.revoke(ctx, func(maker *Client) bool { return maker == c })
}

// Revoke is Client.Revoke for all of the host's clients, for a program that is about to end.
func (h *Host) Revoke(ctx context.Context) error {
	return h.revoke(ctx, func(*Client) bool { return true })
}

func (h *Host) revoke(ctx context.Context, chosen func(maker *Client) bool) error {
	var failures []error
	for token, maker := range h.minted.Range {
		if !chosen(maker.(*Client)) {
			continue
		}
		signed := &oauth2.Transport{Source: oauth2.StaticTokenSource(token.(*oauth2.Token)), Base: h.network}
		_, err := newREST(h.endpoints, signed).Apps.RevokeInstallationToken(ctx)
		if err != nil && statusOf(err) != http.StatusUnauthorized {
			failures = append(failures, explain(err, "revoke the installation token", ""))
			continue
		}
		h.minted.Delete(token)
	}
	return errors.Join(failures...)
}
