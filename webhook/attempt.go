package webhook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

const (
	statementTime = 30 * time.Second
	// databaseWait is how long a run waits for a database that is away.
	databaseWait = 5 * time.Minute
)

// attempt is one worker's part of a run. It is the run's event.Store and
// attempt.Checkpoint. After a hand-over it writes nothing, so that the next
// worker finds the same as after a crash.
type attempt struct {
	*store.Claim
	server *Server
	log    *slog.Logger
	began  time.Time

	// ctx ends with a stop or a hand-over, and held only with the latter.
	ctx, held    context.Context
	stop, cancel context.CancelCauseFunc
}

func (s *Server) newAttempt(claim *store.Claim) *attempt {
	t := claim.Trigger
	a := &attempt{Claim: claim, server: s, began: time.Now()}
	a.log = s.Logger.With(
		"run", claim.Run, "delivery", claim.Delivery, "repository", t.Owner+"/"+t.Repository, "number", t.Number)
	a.held, a.cancel = context.WithCancelCause(s.working)
	a.ctx, a.stop = context.WithCancelCause(a.held)
	return a
}

func (a *attempt) handOver() { a.cancel(interrupt.ErrHandedOver) }

// stopFor stops the run if there is a reason.
func (a *attempt) stopFor(reason string) {
	if reason != "" {
		a.stop(errors.New(reason))
	}
}

func bounded(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, statementTime)
	defer cancel()
	return do(ctx)
}

// retry repeats a statement until the database takes it or the claim is lost. A limit of 0 is none.
func (a *attempt) retry(ctx context.Context, limit time.Duration, do func(context.Context) error) error {
	try := func() (struct{}, error) {
		err := bounded(ctx, do)
		if errors.Is(err, store.ErrLost) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	warn := func(err error, _ time.Duration) { a.log.Warn("waiting for the database", "error", err) }
	pauses := backoff.WithBackOff(backoff.NewConstantBackOff(time.Second))
	_, err := backoff.Retry(ctx, try, pauses, backoff.WithMaxElapsedTime(limit), backoff.WithNotify(warn))
	return err
}

// persist runs a statement for as long as the attempt has the run. Its only error is ErrHandedOver.
func (a *attempt) persist(do func(context.Context) error) error {
	if a.held.Err() != nil {
		return interrupt.ErrHandedOver
	}
	if err := a.retry(a.held, databaseWait, do); err != nil {
		a.handOver()
		return interrupt.ErrHandedOver
	}
	return nil
}

// readLog returns the events of earlier attempts, as far as they can be read.
func (a *attempt) readLog() (events []event.Event, damage, err error) {
	err = a.persist(func(ctx context.Context) (err error) {
		events, err = a.server.store.Events(ctx, a.Run)
		if errors.Is(err, store.ErrDamaged) {
			damage = err
			return nil
		}
		return err
	})
	return events, damage, err
}

// Append implements event.Store.
func (a *attempt) Append(e event.Event) error {
	err := a.persist(func(ctx context.Context) error { return a.storeEvent(ctx, e) })
	if err == nil {
		a.server.metrics.cost.Add(event.Sum([]event.Event{e}).Cost)
	}
	return err
}

func (a *attempt) storeEvent(ctx context.Context, e event.Event) error {
	reason, err := a.server.store.Append(ctx, a.Claim, e)
	if err == nil && reason == "" && precedesModelCall(e) {
		reason, err = a.overBudget(ctx)
	}
	a.stopFor(reason)
	return err
}

// postpone implements resolver.Request.Postpone.
func (a *attempt) postpone(failure error) bool {
	_, final := errors.AsType[*config.SettingError](failure)
	return a.Outages < maxPostponements && (!final || github.Passing(failure))
}

// precedesModelCall lets a run that has finished be proven and published,
// although its last step used up the budget.
func precedesModelCall(e event.Event) bool {
	switch payload := e.Payload.(type) {
	case event.Message, event.Rejection:
		return true
	case event.Observation:
		return !payload.Finished
	}
	return false
}

func (a *attempt) overBudget(ctx context.Context) (reason string, err error) {
	spent, err := a.server.store.SpentToday(ctx, a.Trigger.InstallationID)
	if budget := float64(a.server.DailyBudget); err == nil && spent >= budget {
		reason = fmt.Sprintf("this account has used up its daily budget of $%.2f, which starts again at midnight UTC; "+
			"the server's setting is daily-budget", budget)
	}
	return reason, err
}

// Save implements attempt.Checkpoint.
func (a *attempt) Save(_ context.Context, number int, change io.ReadSeeker) error {
	return a.persist(func(ctx context.Context) error {
		return a.server.store.SaveCheckpoint(ctx, a.Claim, number, change)
	})
}

// Load implements attempt.Checkpoint.
func (a *attempt) Load(_ context.Context, number int) (change []byte, err error) {
	err = a.persist(func(ctx context.Context) (err error) {
		change, err = a.server.store.File(ctx, a.Run, store.CheckpointOf(number))
		return err
	})
	return change, err
}

// mayWrite renews the lease, so that the write has all of it.
func (a *attempt) mayWrite(context.Context) error {
	return a.persist(func(ctx context.Context) error {
		held, err := a.server.store.Renew(ctx, leaseTime, a.Claim)
		if err == nil && len(held) == 0 {
			return store.ErrLost
		}
		return err
	})
}
