package webhook

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/issueresolver/issue-resolver/webhook/store"
)

// River's queues. Each has its own workers, so long runs delay no stop. Their
// names are stored with each job, and so are the kinds of job.
const (
	deliveryQueue    = "deliveries"
	runQueue         = "runs"
	maintenanceQueue = "chores"
)

const (
	// admitTime is short, because a job that dies with its process is retried only after it.
	admitTime  = 20 * time.Second
	maxRunJobs = 256
	// attemptsInThreeDays follows from worker.NextRetry.
	attemptsInThreeDays = 450
)

// delivery is the job that checks a sender and queues or stops a run. It holds
// a Trigger, or the Payload if the repository's rules were not known. Both are
// bytes because PostgreSQL's JSON cannot hold every text.
type delivery struct {
	GUID    string `json:"guid"`
	Event   string `json:"event"`
	Trigger []byte `json:"trigger,omitempty"`
	Payload []byte `json:"payload,omitempty"`
}

func (delivery) Kind() string { return "delivery" }

func (delivery) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: deliveryQueue, MaxAttempts: attemptsInThreeDays}
}

// runJob carries out one run. It names none: which is fair is known only when a
// worker is free.
type runJob struct{}

func (runJob) Kind() string { return "ticket" }

func (runJob) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: runQueue, MaxAttempts: 1} }

// worker is a function with a time limit, retried after at most ten minutes.
type worker[T river.JobArgs] struct {
	river.WorkerDefaults[T]
	work    func(context.Context, *river.Job[T]) error
	timeout time.Duration
}

func (w *worker[T]) Work(ctx context.Context, job *river.Job[T]) error { return w.work(ctx, job) }
func (w *worker[T]) Timeout(*river.Job[T]) time.Duration               { return w.timeout }

func (w *worker[T]) NextRetry(job *river.Job[T]) time.Time {
	return time.Now().Add(min(time.Duration(job.Attempt*job.Attempt)*time.Second, 10*time.Minute))
}

func (s *Server) newQueue() (store.Queue, error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, &worker[delivery]{work: s.admit, timeout: admitTime})
	// A run keeps its own time. This limit only lets River forget a dead process's jobs.
	river.AddWorker(workers, &worker[runJob]{work: s.work, timeout: 24 * time.Hour})
	river.AddWorker(workers, &worker[maintenanceJob]{work: s.maintain, timeout: 10 * time.Minute})
	river.AddWorker(workers, &worker[summaryJob]{work: s.retrySummary, timeout: summaryTime})
	queues := map[string]river.QueueConfig{deliveryQueue: {MaxWorkers: 8}, maintenanceQueue: {MaxWorkers: 4}}
	if s.Workers > 0 {
		queues[runQueue] = river.QueueConfig{MaxWorkers: s.Workers}
	}
	return s.store.NewQueue(&river.Config{
		Workers: workers, Queues: queues, PeriodicJobs: s.periodicJobs(),
		FetchCooldown: 10 * time.Millisecond, JobTimeout: admitTime, RescueStuckJobsAfter: admitTime + time.Second,
		CompletedJobRetentionPeriod: time.Minute, CancelledJobRetentionPeriod: time.Hour,
		DiscardedJobRetentionPeriod: 24 * time.Hour,
		Logger:                      slog.New(warningsOnly{s.Logger.Handler()}),
	})
}

type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (s *Server) insert(ctx context.Context, jobs ...river.JobArgs) error {
	params := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		params[i].Args = job
	}
	_, err := s.queue.InsertMany(ctx, params)
	return err
}

// scheduleRuns adds a job for each run that could start and lacks one. A spare
// job costs a query, and a lost one is made up for by the next call.
func (s *Server) scheduleRuns(ctx context.Context) error {
	claimable, err := s.store.Claimable(ctx, maxRunJobs)
	if err != nil || claimable == 0 {
		return err
	}
	available := river.NewJobListParams().Queues(runQueue).States(rivertype.JobStateAvailable).First(claimable)
	waiting, err := s.queue.JobList(ctx, available)
	if err != nil || len(waiting.Jobs) == claimable {
		return err
	}
	return s.insert(ctx, slices.Repeat([]river.JobArgs{runJob{}}, claimable-len(waiting.Jobs))...)
}
