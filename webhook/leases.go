package webhook

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/webhook/store"
)

const (
	leaseTime = 20 * time.Second
	// heartbeat is also how long a stop takes to reach a run that is in a long step.
	heartbeat = time.Second
)

// leases renews all of a process's claims with one statement.
type leases struct {
	store  *store.Store
	logger *slog.Logger

	mu       sync.Mutex
	attempts map[*store.Claim]*attempt
}

func newLeases(db *store.Store, logger *slog.Logger) *leases {
	return &leases{store: db, logger: logger, attempts: map[*store.Claim]*attempt{}}
}

func (l *leases) add(a *attempt) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.attempts[a.Claim] = a
}

func (l *leases) remove(a *attempt) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.attempts, a.Claim)
}

func (l *leases) run(ctx context.Context) {
	every(ctx, heartbeat, func() {
		if err := l.renew(ctx); err != nil && ctx.Err() == nil {
			l.logger.Warn("leases not renewed", "error", err)
		}
	})
}

func (l *leases) renew(ctx context.Context) error {
	l.mu.Lock()
	attempts := maps.Clone(l.attempts)
	l.mu.Unlock()
	if len(attempts) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, leaseTime/2)
	defer cancel()
	held, err := l.store.Renew(ctx, leaseTime, slices.Collect(maps.Keys(attempts))...)
	if err != nil {
		return err
	}
	for claim, a := range attempts {
		if reason, ok := held[claim]; ok {
			a.stopFor(reason)
		} else {
			a.handOver()
		}
	}
	return nil
}

// every calls do now, and then after each pause until ctx ends.
func every(ctx context.Context, pause time.Duration, do func()) {
	for {
		do()
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}
