package resolver

import (
	"context"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/report"
)

// Edits slow down as a run goes on, to about thirty in 45 minutes, which leaves
// room in GitHub's limits for many runs at once.
const soonestEdit, latestEdit = 15 * time.Second, 2 * time.Minute

// statusComment is the run's one comment, which follows its log.
type statusComment struct {
	// put shows the outcome, if there is one, even where the log could not take it.
	put     func(ctx context.Context, marker report.Marker, outcome *Outcome) error
	stopped chan struct{}
	ended   chan struct{}
}

func (r *run) showStatus(ctx context.Context) *statusComment {
	var summary report.Run
	var shown string
	var putting sync.Mutex
	seen := 0
	s := &statusComment{stopped: make(chan struct{}), ended: make(chan struct{})}
	s.put = func(ctx context.Context, marker report.Marker, outcome *Outcome) error {
		putting.Lock()
		defer putting.Unlock()
		for _, e := range r.Log.Since(seen) {
			summary.Apply(e)
			seen++
		}
		summary.Outcome = outcome
		body := summary.Comment() + "\n\n" + marker.Encode(r.ID)
		if body == shown {
			return nil
		}
		_, err := writer{r: r, hasty: outcome == nil}.PutComment(ctx, r.Trigger.Number, report.MarkerPrefix(r.ID), body)
		if err == nil {
			shown = body
		}
		return err
	}
	go s.follow(ctx, r.marker)
	return s
}

// follow lets an edit that is under way end, lest it land after the summary.
func (s *statusComment) follow(ctx context.Context, marker report.Marker) {
	defer close(s.ended)
	for began := time.Now(); ; {
		editCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), soonestEdit)
		_ = s.put(editCtx, marker, nil) // progress is a courtesy, and the summary tries again
		cancel()
		select {
		case <-time.After(min(max(time.Since(began)/5, soonestEdit), latestEdit)):
		case <-s.stopped:
			return
		}
	}
}

func (s *statusComment) stop() {
	select {
	case <-s.stopped:
	default:
		close(s.stopped)
	}
	<-s.ended
}

func (s *statusComment) finish(ctx context.Context, marker report.Marker, outcome Outcome) error {
	s.stop()
	return s.put(ctx, marker, &outcome)
}

// endInterrupted ends the status comments of runs that were killed. A run that
// is taken for killed and is not writes its comment again.
func (r *run) endInterrupted(ctx context.Context) {
	for _, earlier := range r.markers {
		if earlier.Outcome != "" {
			continue
		}
		if id := earlier.WorkflowRun; id != 0 && id != r.WorkflowRun {
			if running, _ := r.client.IsRunning(ctx, id); running {
				continue
			}
		}
		earlier.Outcome = report.Stopped
		body := report.Interrupted + "\n\n" + earlier.Encode(earlier.ID)
		// If this fails, the next run tries again.
		_, _ = writer{r: r, hasty: true}.PutComment(ctx, r.Trigger.Number, report.MarkerPrefix(earlier.ID), body)
	}
}
