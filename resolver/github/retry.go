package github

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	maxAttempts = 5
	firstPause  = 200 * time.Millisecond
)

// Passing reports whether a call failed for a reason that may go away by itself:
// an outage, a broken connection, a rate limit, or one part of GitHub that lags
// behind another. Every write of this package is safe to repeat after such a
// failure. It is false for an error that did not come from this package.
func Passing(err error) bool {
	_, limited := errors.AsType[*RateLimitError](err)
	_, broken := errors.AsType[connectionError](err)
	refused, _ := errors.AsType[*Error](err)
	lagging := refused != nil && refused.lagging
	return limited || broken || lagging || statusOf(err) >= http.StatusInternalServerError
}

// uncertain reports whether a request failed in a way that may pass, and that
// leaves open whether it took effect.
func uncertain(err error) bool {
	_, broken := errors.AsType[connectionError](err)
	_, unsent := errors.AsType[tokenError](err)
	return !unsent && (broken || statusOf(err) >= http.StatusInternalServerError)
}

// retry calls try until it wants no further attempt, for eight seconds at most,
// and returns what it gave last.
func retry[T any](ctx context.Context, try func() (result T, again bool, err error)) (T, error) {
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstPause, Multiplier: 3, MaxInterval: time.Minute}
	return retryWith(ctx, try, backoff.WithBackOff(pauses), backoff.WithMaxTries(maxAttempts))
}

var errAgain = errors.New("another attempt is wanted")

// retryWith keeps backoff's own errors from the caller, whose loop they would steer.
func retryWith[T any](ctx context.Context, try func() (T, bool, error), options ...backoff.RetryOption) (T, error) {
	var failure error
	result, stopped := backoff.Retry(ctx, func() (T, error) {
		result, again, err := try()
		failure = err
		if again {
			return result, errAgain
		}
		return result, nil
	}, options...)
	if stopped != nil && ctx.Err() != nil {
		var none T
		return none, ctx.Err()
	}
	return result, failure
}

// writeOnce makes a write that must not take effect twice. After an uncertain
// failure it asks find for the write's effect before it tries again. find
// returns nil when there is none.
func writeOnce[T any](ctx context.Context, write, find func() (*T, error)) (*T, error) {
	tried := false
	return retry(ctx, func() (*T, bool, error) {
		if tried {
			found, err := find()
			if found != nil || err != nil {
				return found, false, err
			}
		}
		tried = true
		result, err := write()
		return result, uncertain(err), err
	})
}
