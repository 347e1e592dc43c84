package publish

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
)

const (
	longestPause = 15 * time.Second
	// NewTokenTime is how long GitHub may take to know a token that it has just made.
	NewTokenTime = 10 * time.Second
)

// Writer stands before every write to GitHub, and before the questions that only
// a write needs. A call must be safe to repeat.
type Writer interface {
	// Do makes the call, and waits out an outage.
	Do(ctx context.Context, call func(*github.Client) error) error
	// Try makes it once.
	Try(ctx context.Context, call func(*github.Client) error) error
}

// Do is Writer.Do for a call with a result, which is zero in a dry run.
func Do[T any](ctx context.Context, w Writer, call func(*github.Client) (T, error)) (result T, err error) {
	err = w.Do(ctx, func(client *github.Client) (err error) {
		result, err = call(client)
		return err
	})
	return result, err
}

// DryRun is the Writer that makes no call.
type DryRun struct{}

// Do implements Writer.
func (DryRun) Do(context.Context, func(*github.Client) error) error { return nil }

// Try implements Writer.
func (DryRun) Try(context.Context, func(*github.Client) error) error { return nil }

// Live is the Writer that reaches GitHub.
type Live struct {
	Client *github.Client
	// Patience is how long a call is tried again while its failure may pass.
	Patience time.Duration
	// MayWrite, if set, is asked before each call.
	MayWrite func(context.Context) error
}

// Try implements Writer.
func (l Live) Try(ctx context.Context, call func(*github.Client) error) error {
	if l.MayWrite != nil {
		if err := l.MayWrite(ctx); err != nil {
			return err
		}
	}
	return call(l.Client)
}

// Do implements Writer. An App's token that git rejects is replaced once, since
// it has either expired or is too new to be known.
func (l Live) Do(ctx context.Context, call func(*github.Client) error) error {
	var failure error
	var replaced time.Time
	try := func() (done struct{}, err error) {
		failure = l.Try(ctx, call)
		rejected := git.RefusalOf(failure) == git.RefusedToken && l.Client.RenewsToken()
		if rejected && replaced.IsZero() {
			l.Client.ForgetToken()
			replaced = time.Now()
		}
		if rejected && time.Since(replaced) < NewTokenTime || Passing(failure) {
			return done, failure
		}
		return done, nil
	}
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = longestPause
	_, _ = backoff.Retry(ctx, try, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(l.Patience))
	if failure != nil && interrupt.HandedOver(ctx, failure) {
		return interrupt.ErrHandedOver
	}
	return failure
}

// Passing reports whether a failure of GitHub's API or of a transfer may pass by itself.
func Passing(err error) bool {
	return !errors.Is(err, interrupt.ErrHandedOver) && (github.Passing(err) || git.IsTransient(err))
}
