package github

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxLimitWaits = 8
	// longestWait bounds a rate-limit wait when the caller set no deadline.
	longestWait = 65 * time.Minute
)

func rateLimited(resp *http.Response, body []byte) bool {
	switch resp.StatusCode {
	case http.StatusTooManyRequests:
		return true
	case http.StatusForbidden:
		spent := resp.Header.Get("X-Ratelimit-Remaining") == "0"
		return spent || asksToWait(resp) || bytes.Contains(body, []byte("rate limit"))
	case http.StatusUnprocessableEntity:
		return hasError(body, func(e errorDetail) bool { return e.Code == "abuse" })
	case http.StatusOK:
		return bytes.Contains(body, []byte(`"RATE_LIMIT`)) &&
			hasError(body, func(e errorDetail) bool { return strings.HasPrefix(e.Type, "RATE_LIMIT") })
	}
	return false
}

// errorDetail is an entry of an answer's "errors". REST gives it a code, and GraphQL a type.
type errorDetail struct{ Code, Type string }

func hasError(body []byte, matches func(errorDetail) bool) bool {
	var answer struct{ Errors []errorDetail }
	return json.Unmarshal(body, &answer) == nil && slices.ContainsFunc(answer.Errors, matches)
}

func asksToWait(resp *http.Response) bool {
	return resp.StatusCode >= http.StatusBadRequest && resp.Header.Get("Retry-After") != ""
}

// tooQuick reports a limit on writes that names no end, so that the caller has to find it by trying.
func tooQuick(resp *http.Response) bool {
	return resp.StatusCode == http.StatusUnprocessableEntity && !asksToWait(resp)
}

// limitWait is how long GitHub asks a limited client to wait, after it has
// already waited the given number of times.
func limitWait(header http.Header, waits int, now time.Time) time.Duration {
	least := firstPause << waits
	if served, err := http.ParseTime(header.Get("Date")); err == nil {
		now = served // the reset is on GitHub's clock
	}
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, least)
	}
	reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	if err != nil || header.Get("X-Ratelimit-Remaining") != "0" {
		return time.Minute << waits
	}
	return max(time.Unix(reset, 0).Sub(now), least)
}

func hasTimeFor(ctx context.Context, wait time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return wait <= longestWait && (!ok || wait < time.Until(deadline))
}
