package webhook

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"
)

// The chores. River's leader schedules them, and any process does them.
const (
	offerChore     = "offer"
	redeliverChore = "redeliver"
	forgetChore    = "forget"
	learnChore     = "learn"
)

type chore struct {
	Name string `json:"name"`
}

func (chore) Kind() string { return "chore" }

// InsertOpts allows no retry: the next turn is one.
func (chore) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: choreQueue, MaxAttempts: 1}
}

func (s *Server) periodicChores() []*river.PeriodicJob {
	periodic := func(name string, period time.Duration, onElection bool) *river.PeriodicJob {
		job := func() (river.JobArgs, *river.InsertOpts) { return chore{name}, nil }
		return river.NewPeriodicJob(river.PeriodicInterval(period), job, &river.PeriodicJobOpts{RunOnStart: onElection})
	}
	return []*river.PeriodicJob{
		periodic(offerChore, 5*time.Second, true),
		periodic(redeliverChore, 5*time.Minute, false),
		periodic(learnChore, 5*time.Minute, false),
		periodic(forgetChore, min(max(s.KeepLogs/10, time.Second), 10*time.Minute), true),
	}
}

// startChores does not wait for an election to catch up after downtime. It then
// looks after this machine's disk until ctx ends.
func (s *Server) startChores(ctx context.Context) {
	if _, err := s.queue.InsertMany(ctx, []river.InsertManyParams{{Args: chore{offerChore}}, {Args: chore{redeliverChore}}}); err != nil && ctx.Err() == nil {
		s.Logger.Warn("chores not started", "error", err)
	}
	every(ctx, 5*time.Minute, func() {
		if err := s.tidyDisk(ctx); err != nil && ctx.Err() == nil {
			s.Logger.Warn("disk not tidied", "error", err)
		}
	})
}

func (s *Server) doChore(ctx context.Context, job *river.Job[chore]) (err error) {
	switch job.Args.Name {
	case offerChore:
		err = s.offer(ctx)
	case redeliverChore:
		err = s.redeliver(ctx)
	case learnChore:
		err = s.learn(ctx)
	case forgetChore:
		err = s.store.Forget(ctx, s.KeepLogs)
	default:
		err = fmt.Errorf("there is no chore %q", job.Args.Name)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		s.Logger.Warn("chore failed", "chore", job.Args.Name, "error", err)
	}
	return err
}
