package github

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

type answer struct {
	status int // 0 breaks the connection
	header http.Header
	body   string
}

// script gives its answers in turn, and the last one ever after.
type script struct {
	answers []answer
	calls   int
}

func (s *script) RoundTrip(req *http.Request) (*http.Response, error) {
	a := s.answers[min(s.calls, len(s.answers)-1)]
	s.calls++
	if a.status == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	return &http.Response{StatusCode: a.status, Header: a.header.Clone(), Body: io.NopCloser(strings.NewReader(a.body)), Request: req}, nil
}

// The clock here is synctest's, so the waits are exact and take no time.
func TestWaitsAsTold(t *testing.T) {
	start := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	spent := func(now time.Time, reset time.Duration) http.Header {
		return http.Header{"Date": {now.Format(http.TimeFormat)}, "X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {strconv.FormatInt(now.Add(reset).Unix(), 10)}}
	}
	ok, secondary := answer{status: 200, body: "{}"}, answer{status: 403, body: `{"message":"You have exceeded a secondary rate limit"}`}
	for _, c := range []struct {
		name, method string
		answers      []answer
		waited       time.Duration
		calls        int
		failure      string
	}{
		{"retry-after", "POST", []answer{{429, http.Header{"Retry-After": {"7"}}, ""}, ok}, 7 * time.Second, 2, ""},
		{"primary, with our clock wrong", "GET", []answer{{403, spent(start.Add(time.Hour), time.Minute), ""}, ok}, time.Minute, 2, ""},
		{"GraphQL", "POST", []answer{{200, spent(start, time.Minute), `{"errors":[{"type":"RATE_LIMITED"}]}`}, ok}, time.Minute, 2, ""},
		{"secondary, growing", "POST", []answer{secondary, secondary, ok}, 3 * time.Minute, 3, ""},
		{"beyond the deadline", "GET", []answer{{403, spent(start, time.Hour), ""}}, 0, 1, "rate limit lasts until 01:00:00 UTC"},
		{"text that only names a limit", "POST", []answer{{200, nil, `{"data":{"body":"RATE_LIMITED"}}`}}, 0, 1, ""},
		{"an outage that names its end", "GET", []answer{{503, http.Header{"Retry-After": {"30"}}, ""}, ok}, 30 * time.Second, 2, ""},
		{"read", "GET", []answer{{status: 502}, {}, ok}, 800 * time.Millisecond, 3, ""},
		{"outage", "GET", []answer{{status: 503}}, 8 * time.Second, 5, "503 Service Unavailable; try again later"},
		{"write", "POST", []answer{{status: 502}}, 0, 1, "502"},
		{"refusal", "GET", []answer{{403, nil, `{"message":"Not\naccessible"}`}}, 0, 1, "403 Not accessible; give the token or App the permission `issues: read`"},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
			defer cancel()
			network := &script{answers: c.answers}
			err := explain(call(ctx, newREST(Endpoints{API: "http://github.invalid"}, network), c.method, "x", nil, nil), "test", "issues: read")
			if time.Since(start) != c.waited || network.calls != c.calls || (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
				t.Errorf("%s: %d calls in %v gave %v", c.name, network.calls, time.Since(start), err)
			}
		})
	}
}

func TestCallAfterTheLastAllowedOneWaits(t *testing.T) {
	w := newWorld(t)
	w.LimitRate(1, time.Hour)
	must(w.client.Repository(t.Context()))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	_, err := w.client.Repository(ctx)
	if _, ok := errors.AsType[*RateLimitError](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestTokenDoesNotFollowARedirectElsewhere(t *testing.T) {
	w := newWorld(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	w.Inject(fakegithub.Fault{Status: http.StatusMovedPermanently, Header: http.Header{"Location": {elsewhere.URL}}})
	if _, err := w.client.Repository(t.Context()); err == nil {
		t.Error("no error")
	}
}
