package github

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"time"
)

// backoff is the pause after a number of earlier failures: 0.2 s, 0.6 s, 1.8 s…
func backoff(failures int) time.Duration {
	pause := 200 * time.Millisecond
	for range failures {
		pause *= 3
	}
	return pause
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// uncertain reports whether a request failed in a way that may pass, and that
// leaves open whether it took effect.
func uncertain(err error) bool {
	if err == nil || errors.Is(err, context.Canceled) {
		return false
	}
	_, limited := errors.AsType[*RateLimitError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	_, noToken := errors.AsType[tokenError](err)
	status := statusOf(err)
	return !limited && !untrusted && !tooLarge && !noToken && (status == 0 || status >= http.StatusInternalServerError)
}

// writeOnce makes a write that must not take effect twice. After an uncertain
// failure it asks find for the write's effect before it tries again. find
// returns nil when there is none.
func writeOnce[T any](ctx context.Context, write, find func() (*T, error)) (*T, error) {
	for failures := 0; ; failures++ {
		result, err := write()
		if !uncertain(err) || sleep(ctx, backoff(failures)) != nil {
			return result, err
		}
		if found, findErr := find(); found != nil || findErr != nil {
			return found, findErr
		}
		if failures+1 == maxAttempts {
			return nil, err
		}
	}
}
