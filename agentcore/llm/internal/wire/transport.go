package wire

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

const (
	maxErrorBytes  = 64 << 10
	maxStreamBytes = 256 << 20
	// stallsPerReply bounds a reply that keep-alive events would drag out for ever.
	stallsPerReply = 12
	// drainTime is how long the end of a finished stream is awaited, so that its
	// connection can be used again.
	drainTime = 50 * time.Millisecond
)

// Client returns the HTTP client that every SDK is given. It turns any answer
// but success into a [*Failure], so no SDK retries and no redirect takes a key
// to another host, and it reports signs of life to the attempt's watchdog.
func Client() *http.Client { return &http.Client{Transport: transport{}} }

type transport struct{}

func (transport) RoundTrip(request *http.Request) (*http.Response, error) {
	return inspect(request, http.DefaultTransport.RoundTrip)
}

func inspect(request *http.Request, send func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	response, err := send(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= 300 || strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // the status says enough
		signIn := strings.HasSuffix(request.URL.Path, "/token")
		return nil, &Failure{Status: response.StatusCode, Header: response.Header, Body: string(body), SignIn: signIn}
	}
	if dog, ok := request.Context().Value(watchdogKey{}).(*watchdog); ok {
		response.Body = &watchedBody{io.LimitReader(response.Body, maxStreamBytes), response.Body, dog}
	}
	return response, nil
}

type watchdogKey struct{}

type watchdog struct {
	timer *time.Timer
	stall time.Duration
	heard atomic.Bool
}

// heard reports whether any of a stream has come in this attempt.
func heard(attempt context.Context) bool {
	dog, ok := attempt.Value(watchdogKey{}).(*watchdog)
	return ok && dog.heard.Load()
}

// watch returns a context that ends, with a cause, once the server is silent for
// the stall time.
func watch(ctx context.Context, stall time.Duration) (context.Context, func()) {
	whole := stall * stallsPerReply
	ctx, stop := context.WithTimeoutCause(ctx, whole, fmt.Errorf("the reply did not end within %s", whole))
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(stall, func() { cancel(fmt.Errorf("the server was silent for %s", stall)) })
	return context.WithValue(ctx, watchdogKey{}, &watchdog{timer: timer, stall: stall}), func() {
		timer.Stop()
		cancel(nil)
		stop()
	}
}

type watchedBody struct {
	reader io.Reader
	closer io.Closer
	dog    *watchdog
}

// Read ends a broken stream as it ends any other. Adapters know one by its
// missing last event, and Google's SDK would print the error to standard error.
func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.reader.Read(p)
	if n > 0 {
		b.dog.heard.Store(true)
	}
	if err != nil {
		return n, io.EOF
	}
	b.dog.timer.Reset(b.dog.stall)
	return n, nil
}

func (b *watchedBody) Close() error {
	giveUp := time.AfterFunc(drainTime, func() { b.dog.timer.Reset(0) })
	defer giveUp.Stop()
	_, _ = io.Copy(io.Discard, b.reader)
	return b.closer.Close()
}
