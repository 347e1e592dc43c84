package github

import (
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// tokenTransport signs API requests with a client's current token.
type tokenTransport struct{ client *Client }

func (t tokenTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	// The first token may have ended early by our clock, or been revoked.
	for range 2 {
		token, err := t.client.currentToken(req.Context())
		if err != nil {
			return nil, tokenError{err}
		}
		resp, err := t.send(req, token)
		if err != nil || resp.StatusCode != http.StatusUnauthorized || t.client.host.app == nil {
			return resp, err
		}
		resp.Body.Close()
		t.client.tokens.held.CompareAndSwap(token, nil)
	}
	// GitHub made the token a moment ago, so the App's credentials are right.
	return nil, tokenError{&Error{Status: http.StatusUnauthorized, Message: "to a new token", lagging: true}}
}

// send repeats a request for as long as GitHub may not know the token yet.
// Another token would only be newer still.
func (t tokenTransport) send(req *http.Request, token *heldToken) (*http.Response, error) {
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstPause, Multiplier: 2, MaxInterval: 2 * time.Second}
	return retryWith(req.Context(), func() (*http.Response, bool, error) {
		signed, err := rewind(req.Context(), req)
		if err != nil {
			return nil, false, err
		}
		token.SetAuthHeader(signed)
		mayBeUnknown := t.client.host.app != nil && token.isNew()
		resp, err := t.client.host.network.RoundTrip(signed)
		if err != nil || !mayBeUnknown || !refusesToken(resp) {
			return resp, false, err
		}
		body, err := buffer(resp)
		if err != nil {
			return nil, false, err
		}
		return resp, !rateLimited(resp, body), nil
	}, backoff.WithBackOff(pauses))
}

func refusesToken(resp *http.Response) bool {
	return resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden
}
