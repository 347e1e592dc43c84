package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"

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
	waits := &schedule{ExponentialBackOff: backoff.ExponentialBackOff{
		InitialInterval:     min(firstWait, m.Patience/16),
		RandomizationFactor: 0.125,
		Multiplier:          2,
		MaxInterval:         longestWait,
	}}
	waits.deadline, _ = ctx.Deadline()
	_, err := backoff.Retry(ctx, func() (any, error) {
		err := m.watched(ctx, attempt)
		if err == nil {
			return nil, nil
		}
		waits.note(err, m.Patience)
		if !m.worthRetrying(err, waits.attempts) {
			return nil, backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(0))
	if waits.tooLate > 0 {
		due := waits.tooLate.Round(time.Millisecond)
		return fmt.Errorf("gave up after attempt %d, with the next due in %s: %w", waits.attempts, due, err)
	}
	return err
}

// schedule is an exponential backoff that keeps the wait which a server asks for.
type schedule struct {
	backoff.ExponentialBackOff
	attempts int
	asked    time.Duration
	deadline time.Time
	tooLate  time.Duration // the wait that would have passed the deadline
}

func (s *schedule) note(failed error, patience time.Duration) {
	s.attempts++
	if end := time.Now().Add(patience); s.deadline.IsZero() || end.Before(s.deadline) {
		s.deadline = end
	}
	s.asked = 0
	if failure, ok := errors.AsType[*Failure](failed); ok {
		s.asked = failure.retryAfter(time.Now())
	}
}

func (s *schedule) NextBackOff() time.Duration {
	wait := s.ExponentialBackOff.NextBackOff()
	if s.asked > 0 {
		wait = max(s.asked, wait/8) // the floor grows, so a server that always says "now" is not hammered
	}
	if time.Now().Add(wait).After(s.deadline) {
		s.tooLate = wait
		return backoff.Stop
	}
	return wait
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

func (m *Model) worthRetrying(err error, attempts int) bool {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.kind() == llm.Unavailable && failure.Header.Get("X-Should-Retry") != "false"
	}
	hopeful := m.reached.Load() && !errors.Is(err, ErrGarbled)
	return llm.KindOf(err) == "" && (hopeful || attempts < fewAttempts)
}

func unreachable(err error) bool {
	_, noName := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	refused := errors.Is(err, syscall.ECONNREFUSED)
	return noName || untrusted || notTLS || refused || errors.Is(err, http.ErrSchemeMismatch)
}

// cause strips what the SDK and net/http wrapped around a server's answer.
func cause(err error) error {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure
	}
	return err
}
