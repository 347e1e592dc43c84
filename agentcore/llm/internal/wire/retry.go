package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

const (
	firstWait   = 500 * time.Millisecond
	longestWait = 30 * time.Second
	// fewAttempts is all that is spent on an address that has never answered, or
	// on a model that garbles its replies.
	fewAttempts = 3
)

// retry calls attempt until it succeeds, fails for good, or patience, counted
// from the first failure, runs out.
func (m *Model) retry(ctx context.Context, attempt func(context.Context) error) error {
	var giveUp time.Time
	backoff := min(firstWait, m.Patience/16)
	for attempts := 1; ; attempts++ {
		err := m.watched(ctx, attempt)
		if err == nil || ctx.Err() != nil {
			return errOrCancel(ctx, err)
		}
		if attempts == 1 {
			giveUp = time.Now().Add(m.Patience)
			if deadline, ok := ctx.Deadline(); ok && deadline.Before(giveUp) {
				giveUp = deadline
			}
		}
		wait, again := m.pause(err, attempts, backoff)
		if !again {
			return err
		}
		if time.Now().Add(wait).After(giveUp) {
			return fmt.Errorf("gave up after attempt %d, with the next due in %s: %w", attempts, wait.Round(time.Millisecond), err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
		backoff = min(2*backoff, longestWait)
	}
}

// errOrCancel keeps a reply that was paid for, even if the caller has just left.
func errOrCancel(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return ctx.Err()
}

// watched runs one attempt under the stall deadline.
func (m *Model) watched(ctx context.Context, attempt func(context.Context) error) error {
	ctx, stop := watch(ctx, m.Stall)
	defer stop()
	err := attempt(ctx)
	if !unreachable(err) {
		m.reached.Store(true)
	}
	if _, answered := errors.AsType[*Failure](err); err != nil && !answered && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return cause(err)
}

// pause says whether a failure is worth another attempt, and after how long.
func (m *Model) pause(err error, attempts int, backoff time.Duration) (time.Duration, bool) {
	wait := backoff - rand.N(backoff/4+1)
	if failure, ok := errors.AsType[*Failure](err); ok {
		if told := failure.retryAfter(time.Now()); told > 0 {
			wait = max(told, wait/8) // the floor grows, so a server that always says "now" is not hammered
		}
		return wait, failure.kind() == llm.Unavailable && failure.Header.Get("X-Should-Retry") != "false"
	}
	hopeful := m.reached.Load() && !errors.Is(err, ErrGarbled)
	return wait, llm.KindOf(err) == "" && (hopeful || attempts < fewAttempts)
}

func unreachable(err error) bool {
	_, noName := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return noName || untrusted || notTLS || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, http.ErrSchemeMismatch)
}

// cause strips what the SDK and net/http wrapped around a server's answer.
func cause(err error) error {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	return err
}
