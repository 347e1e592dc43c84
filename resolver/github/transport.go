package github

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	attemptTimeout = 2 * time.Minute
	maxAnswerBytes = 128 << 20
)

// retryTransport waits out rate limits and repeats requests that are safe to
// repeat. It sits above authentication, so that a long wait ends with a fresh
// token.
type retryTransport struct{ next http.RoundTripper }

type repeatableKey struct{}

// repeatable marks a POST that does no harm when it takes effect twice.
func repeatable(ctx context.Context) context.Context {
	return context.WithValue(ctx, repeatableKey{}, true)
}

func mayRepeat(req *http.Request) bool {
	return req.Method != http.MethodPost || req.Context().Value(repeatableKey{}) != nil
}

func (t retryTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close()
	}
	return retry(req.Context(), func() (*http.Response, bool, error) {
		resp, err := t.waitOutLimits(req)
		if err != nil {
			return nil, mayRepeat(req) && uncertain(err), err
		}
		// With these, go-github would refuse later calls itself instead of letting them wait.
		resp.Header.Del("X-Ratelimit-Reset")
		resp.Header.Del("X-Ratelimit-Remaining")
		return resp, mayRepeat(req) && resp.StatusCode >= http.StatusInternalServerError, nil
	})
}

func (t retryTransport) waitOutLimits(req *http.Request) (*http.Response, error) {
	waits := 0
	return backoff.Retry(req.Context(), func() (*http.Response, error) {
		resp, body, err := t.attempt(req)
		switch {
		case err != nil:
			return nil, backoff.Permanent(err)
		case !rateLimited(resp, body) && (!mayRepeat(req) || !asksToWait(resp)):
			return resp, nil
		}
		wait := limitWait(resp.Header, waits, time.Now())
		waits++
		if waits > maxLimitWaits || !hasTimeFor(req.Context(), wait) || tooQuick(resp) {
			return nil, backoff.Permanent(&RateLimitError{Until: time.Now().Add(wait)})
		}
		return nil, &backoff.RetryAfterError{Duration: wait}
	}, backoff.WithMaxElapsedTime(0))
}

// attempt reads the whole answer, so that one which breaks off can be retried.
func (t retryTransport) attempt(req *http.Request) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(req.Context(), attemptTimeout)
	defer cancel()
	fresh, err := rewind(ctx, req)
	if err != nil {
		return nil, nil, err
	}
	resp, err := t.next.RoundTrip(fresh)
	if err != nil {
		return nil, nil, asConnectionError(req.Context(), err)
	}
	body, err := buffer(resp)
	if err != nil {
		return nil, nil, asConnectionError(req.Context(), err)
	}
	return resp, body, nil
}

// buffer reads the body of an answer, and leaves it to be read again.
func buffer(resp *http.Response) ([]byte, error) {
	defer resp.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxAnswerBytes))
	if err != nil {
		return nil, fmt.Errorf("reading the answer: %w", err)
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return body, nil
}

// connectionError is a request that got no whole answer.
type connectionError struct{ error }

func (e connectionError) Unwrap() error { return e.error }

// asConnectionError marks the failure of a round trip, unless the network is not its cause.
func asConnectionError(ctx context.Context, err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	_, noToken := errors.AsType[tokenError](err)
	if ctx.Err() != nil || untrusted || tooLarge || noToken {
		return err
	}
	return connectionError{err}
}

// rewind copies a request, with its body back at the start.
func rewind(ctx context.Context, req *http.Request) (fresh *http.Request, err error) {
	fresh = req.Clone(ctx)
	if req.GetBody != nil {
		fresh.Body, err = req.GetBody()
	}
	return fresh, err
}
