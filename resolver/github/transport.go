package github

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxAttempts    = 5
	maxLimitWaits  = 8
	attemptTimeout = 2 * time.Minute
	maxAnswerBytes = 128 << 20
	// longestWait bounds a rate-limit wait when the caller set no deadline.
	longestWait = 65 * time.Minute
)

// patientTransport waits out rate limits and repeats requests that are safe to
// repeat. It sits above authentication, so that a long wait ends with a fresh
// token.
type patientTransport struct{ next http.RoundTripper }

type repeatableKey struct{}

// repeatable marks a POST that does no harm when it takes effect twice.
func repeatable(ctx context.Context) context.Context {
	return context.WithValue(ctx, repeatableKey{}, true)
}

func (t patientTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close()
	}
	ctx := req.Context()
	mayRepeat := req.Method != http.MethodPost || ctx.Value(repeatableKey{}) != nil
	for failures, waits := 0, 0; ; {
		resp, body, err := t.attempt(req)
		var wait time.Duration
		switch {
		case err == nil && rateLimited(resp, body):
			wait = limitWait(resp.Header, waits, time.Now())
			if waits++; waits > maxLimitWaits || !hasTimeFor(ctx, wait) {
				return nil, &RateLimitError{Until: time.Now().Add(wait)}
			}
		case mayRepeat && failures+1 < maxAttempts && (uncertain(err) || err == nil && resp.StatusCode >= 500):
			wait = backoff(failures)
			failures++
		case err != nil:
			return nil, err
		default:
			// With these, go-github would refuse later calls itself instead of letting them wait.
			resp.Header.Del("X-Ratelimit-Reset")
			resp.Header.Del("X-Ratelimit-Remaining")
			return resp, nil
		}
		if err := sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// attempt reads the whole answer, so that one which breaks off can be retried.
func (t patientTransport) attempt(req *http.Request) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(req.Context(), attemptTimeout)
	defer cancel()
	req, err := rewind(ctx, req)
	if err != nil {
		return nil, nil, err
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxAnswerBytes))
	if err != nil {
		return nil, nil, fmt.Errorf("reading the answer: %w", err)
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, body, nil
}

// rewind copies a request, with its body back at the start.
func rewind(ctx context.Context, req *http.Request) (fresh *http.Request, err error) {
	fresh = req.Clone(ctx)
	if req.GetBody != nil {
		fresh.Body, err = req.GetBody()
	}
	return fresh, err
}

func rateLimited(resp *http.Response, body []byte) bool {
	switch resp.StatusCode {
	case http.StatusTooManyRequests:
		return true
	case http.StatusForbidden:
		return resp.Header.Get("Retry-After") != "" || resp.Header.Get("X-Ratelimit-Remaining") == "0" ||
			bytes.Contains(body, []byte("rate limit"))
	case http.StatusOK:
		var answer struct{ Errors []graphQLError }
		return bytes.Contains(body, []byte(`"RATE_LIMIT`)) && json.Unmarshal(body, &answer) == nil &&
			slices.ContainsFunc(answer.Errors, func(e graphQLError) bool { return strings.HasPrefix(e.Type, "RATE_LIMIT") })
	}
	return false
}

// limitWait is how long GitHub asks a limited client to wait, after it has
// already waited the given number of times.
func limitWait(header http.Header, waits int, now time.Time) time.Duration {
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, backoff(waits))
	}
	reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	if err != nil || header.Get("X-Ratelimit-Remaining") != "0" {
		return time.Minute << waits
	}
	if served, err := http.ParseTime(header.Get("Date")); err == nil {
		now = served // the reset is on GitHub's clock
	}
	return max(time.Unix(reset, 0).Sub(now), backoff(waits))
}

func hasTimeFor(ctx context.Context, wait time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return wait <= longestWait && (!ok || wait < time.Until(deadline))
}
