package resolver

import (
	"cmp"
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/github"
)

const (
	defaultPatience = 10 * time.Minute
	longestPause    = 15 * time.Second
	// newTokenTime is how long GitHub may take to know a token that it has just made.
	newTokenTime = 10 * time.Second
)

func (r *run) patience() time.Duration { return cmp.Or(r.Patience, defaultPatience) }

// retry repeats a call for as long as its failure may pass and patience lasts.
func retry[T any](ctx context.Context, patience time.Duration, passing func(error) bool, call func() (T, error)) (T, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = longestPause
	var last error
	result, err := backoff.Retry(ctx, func() (result T, err error) {
		if result, last = call(); last != nil && !passing(last) {
			return result, backoff.Permanent(last)
		}
		return result, last
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(patience))
	if handedOver(ctx, err) {
		return result, ErrHandedOver
	}
	return result, last
}

// patiently waits out an outage of GitHub. An App's token that git rejects is
// replaced once, since it has either expired or is too new to be known.
func patiently[T any](ctx context.Context, r *run, call func() (T, error)) (T, error) {
	var replaced time.Time
	return retry(ctx, r.patience(), func(err error) bool {
		if !r.tokenRejected(err) {
			return !handedOver(ctx, err) && (github.Passing(err) || checkout.Passing(err))
		}
		if replaced.IsZero() {
			r.client.ForgetToken()
			replaced = time.Now()
		}
		return time.Since(replaced) < newTokenTime
	}, call)
}

func (r *run) tokenRejected(err error) bool {
	return checkout.RefusalOf(err) == checkout.RefusedToken && r.GitHub.App() != nil
}
