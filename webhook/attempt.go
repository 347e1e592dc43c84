package webhook

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

const (
	statementTime = 30 * time.Second
	// patience is how long a run waits for a database that is away.
	patience = 5 * time.Minute
)

// attempt is one worker's part of a run. It is the run's event.Store and
// resolver.Checkpoint. After a hand-over it writes nothing, so that the next
// worker finds the same as after a crash.
type attempt struct {
	*store.Claim
	server *Server
	log    *slog.Logger

	// ctx ends with a stop or a hand-over, and held only with the latter.
	ctx, held    context.Context
	stop, cancel context.CancelCauseFunc
	// inherited counts the events of earlier attempts.
	inherited      int
	restoringFiles atomic.Bool
}

func (s *Server) newAttempt(claim *store.Claim) *attempt {
	t := claim.Trigger
	a := &attempt{Claim: claim, server: s}
	a.log = s.Logger.With("run", claim.Run, "delivery", claim.Delivery, "repository", t.Owner+"/"+t.Repository, "number", t.Number)
	a.held, a.cancel = context.WithCancelCause(s.working)
	a.ctx, a.stop = context.WithCancelCause(a.held)
	a.restoringFiles.Store(true)
	return a
}

func (a *attempt) lose() { a.cancel(resolver.ErrHandedOver) }

// stopFor stops the run if there is a reason. A resumed run first gets its
// files back, since a stop must save them.
func (a *attempt) stopFor(reason string) {
	if reason != "" && !a.restoringFiles.Load() {
		a.stop(errors.New(reason))
	}
}

func bounded(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, statementTime)
	defer cancel()
	return do(ctx)
}

// persist repeats a statement until the database takes it. Its only error is ErrHandedOver.
func (a *attempt) persist(do func(context.Context) error) error {
	for deadline := time.Now().Add(patience); a.held.Err() == nil; {
		err := bounded(a.held, do)
		if err == nil {
			return nil
		} else if errors.Is(err, store.ErrLost) || time.Now().After(deadline) || a.held.Err() != nil {
			break
		}
		a.log.Warn("waiting for the database", "error", err)
		select {
		case <-time.After(time.Second):
		case <-a.held.Done():
		}
	}
	a.lose()
	return resolver.ErrHandedOver
}

func (a *attempt) openLog() (*event.Log, error) {
	var earlier []event.Event
	err := a.persist(func(ctx context.Context) (err error) {
		earlier, err = a.server.store.Events(ctx, a.Run)
		return err
	})
	a.inherited = len(earlier)
	a.restoringFiles.Store(a.inherited > 0)
	return event.NewLog(a, earlier), err
}

// Append implements event.Store.
func (a *attempt) Append(e event.Event) error {
	if stage, _ := report.Read[report.Stage](e); stage == report.Working {
		a.restoringFiles.Store(false)
	}
	err := a.persist(func(ctx context.Context) error {
		reason, err := a.server.store.Append(ctx, a.Claim, e)
		if err == nil && reason == "" && precedesModelCall(e) {
			reason, err = a.overBudget(ctx)
		}
		a.stopFor(reason)
		return err
	})
	if err == nil {
		a.server.metrics.cost.Add(event.Sum([]event.Event{e}).Cost)
	}
	return err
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
		reason = fmt.Sprintf("this account has used up its daily budget of $%.2f, which starts again at midnight UTC; the server's setting is daily-budget", budget)
	}
	return reason, err
}

// Save implements resolver.Checkpoint.
func (a *attempt) Save(_ context.Context, change []byte) error {
	return a.persist(func(ctx context.Context) error { return a.server.store.SaveCheckpoint(ctx, a.Claim, change) })
}

// Load implements resolver.Checkpoint.
func (a *attempt) Load(context.Context) (change []byte, err error) {
	err = a.persist(func(ctx context.Context) (err error) {
		change, err = a.server.store.File(ctx, a.Run, store.Checkpoint)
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
