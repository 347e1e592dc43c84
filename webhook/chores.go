package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/issueresolver/issue-resolver/resolver/github"
)

// The chores. River's leader schedules them, and any process does them.
const (
	offerChore     = "offer"
	redeliverChore = "redeliver"
	forgetChore    = "forget"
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

// redeliver asks GitHub for what it could not deliver since the last look. One
// that fails again is a new attempt, which the next look finds.
func (s *Server) redeliver(ctx context.Context) error {
	// Attempts are listed late at times, and clocks differ. GitHub Enterprise keeps them longest.
	const overlap, kept = 15 * time.Minute, 7 * 24 * time.Hour
	began := time.Now()
	since, err := s.store.Mark(ctx, redeliverChore)
	if err != nil {
		return err
	}
	if since = since.Add(-overlap); since.Before(began.Add(-kept)) {
		since = began.Add(-kept)
	}
	app := s.Pipeline.GitHub.App()
	failed, err := app.FailedDeliveries(ctx, since)
	if err != nil {
		return err
	}
	for _, d := range slices.DeleteFunc(failed, pointless) {
		err := app.Redeliver(ctx, d.ID)
		if refused, ok := errors.AsType[*github.Error](err); ok && expired(refused.Status) {
			s.Logger.Warn("delivery lost", "delivery", d.GUID, "error", err)
		} else if err != nil {
			return err
		} else {
			s.Logger.Info("redelivery requested", "delivery", d.GUID, "event", d.Event)
		}
	}
	return s.store.SetMark(ctx, redeliverChore, began)
}

func expired(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusUnprocessableEntity
}

// pointless is a delivery that would be refused again, or that asks for nothing.
func pointless(d github.Delivery) bool {
	refused := []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType}
	wanted := map[string][]string{
		"issues": {"opened", "labeled", "unlabeled", "closed"}, "pull_request": {"opened", "labeled", "unlabeled", "closed"},
		"issue_comment": {"created"}, "pull_request_review_comment": {"created"}, "pull_request_review": {"submitted"},
		"workflow_run": {"completed"}, "push": {""},
	}
	return slices.Contains(refused, d.Status) || !slices.Contains(wanted[d.Event], d.Action)
}
