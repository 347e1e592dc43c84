package webhook

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"
)

// The maintenance tasks, by their stored names. River's leader schedules them, and any process does them.
const (
	scheduleTask  = "offer"
	redeliverTask = "redeliver"
	deleteTask    = "forget"
	refreshTask   = "learn"
	warningsTask  = "warnings"
	pullsTask     = "pulls"
)

type maintenanceJob struct {
	Name string `json:"name"`
}

func (maintenanceJob) Kind() string { return "chore" }

// InsertOpts allows no retry: the next turn is one.
func (maintenanceJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: maintenanceQueue, MaxAttempts: 1}
}

func (s *Server) periodicJobs() []*river.PeriodicJob {
	periodic := func(name string, period time.Duration, onElection bool) *river.PeriodicJob {
		job := func() (river.JobArgs, *river.InsertOpts) { return maintenanceJob{name}, nil }
		return river.NewPeriodicJob(river.PeriodicInterval(period), job, &river.PeriodicJobOpts{RunOnStart: onElection})
	}
	return []*river.PeriodicJob{
		periodic(scheduleTask, 5*time.Second, true),
		periodic(redeliverTask, 5*time.Minute, false),
		periodic(refreshTask, 5*time.Minute, false),
		periodic(warningsTask, 5*time.Minute, false),
		periodic(pullsTask, 5*time.Minute, false),
		periodic(deleteTask, min(max(s.KeepLogs/10, time.Second), 10*time.Minute), true),
	}
}

// startMaintenance does not wait for an election to catch up after downtime. It then
// looks after this machine's disk until ctx ends.
func (s *Server) startMaintenance(ctx context.Context) {
	err := s.insert(ctx,
		maintenanceJob{scheduleTask}, maintenanceJob{redeliverTask}, maintenanceJob{warningsTask}, maintenanceJob{pullsTask})
	if err != nil && ctx.Err() == nil {
		s.Logger.Warn("maintenance not started", "error", err)
	}
	every(ctx, 5*time.Minute, func() {
		if err := s.pruneDisk(ctx); err != nil && ctx.Err() == nil {
			s.Logger.Warn("disk not tidied", "error", err)
		}
	})
}

func (s *Server) maintain(ctx context.Context, job *river.Job[maintenanceJob]) (err error) {
	switch job.Args.Name {
	case scheduleTask:
		err = s.scheduleRuns(ctx)
	case redeliverTask:
		err = s.redeliver(ctx)
	case refreshTask:
		err = s.refreshRules(ctx)
	case warningsTask:
		err = s.readWarnings(ctx)
	case pullsTask:
		err = s.askAboutPulls(ctx)
	case deleteTask:
		err = s.store.DeleteOld(ctx, s.KeepLogs)
	default:
		err = fmt.Errorf("there is no maintenance task %q", job.Args.Name)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		s.Logger.Warn("maintenance failed", "task", job.Args.Name, "error", err)
	}
	return err
}
