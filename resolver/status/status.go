// Package status keeps a run's one comment, which follows its log and ends as its summary.
package status

import (
	"context"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

// Edits slow down as a run goes on, to about thirty in 45 minutes, which leaves
// room in GitHub's limits for many runs at once.
const soonestEdit, latestEdit = 15 * time.Second, 2 * time.Minute

// Comment is a run's status comment.
type Comment struct {
	writer publish.Writer
	log    *event.Log
	number int
	marker record.Marker

	mu      sync.Mutex
	summary report.Run
	applied int    // how many events the summary has
	shown   string // the body that GitHub has

	stop      context.CancelFunc
	following sync.WaitGroup
}

// New returns the comment of the run that the marker names, on an issue or pull
// request. It writes nothing yet, and never for a run that has neither.
func New(writer publish.Writer, log *event.Log, number int, marker record.Marker) *Comment {
	if number == 0 {
		writer = publish.DryRun{}
	}
	return &Comment{writer: writer, log: log, number: number, marker: marker, stop: func() {}}
}

// Follow shows the run's progress from now until Stop or Finish.
func (c *Comment) Follow(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	following, stop := context.WithCancel(ctx)
	c.stop = stop
	c.following.Go(func() {
		for began := time.Now(); ; {
			// An edit that is under way is never cut short, lest it land after the summary.
			edit, cancel := context.WithTimeout(ctx, soonestEdit)
			_ = c.Update(edit) // progress is a courtesy, and the summary tries again
			cancel()
			select {
			case <-time.After(min(max(time.Since(began)/5, soonestEdit), latestEdit)):
			case <-following.Done():
				return
			}
		}
	})
}

// Update shows the run's progress now.
func (c *Comment) Update(ctx context.Context) error { return c.put(ctx, c.writer.Try, c.marker, nil) }

// Stop ends the edits, and leaves the comment as it is.
func (c *Comment) Stop() {
	c.stop()
	c.following.Wait()
}

// Finish turns the comment into the summary. It shows the outcome even where the log could not take it.
func (c *Comment) Finish(ctx context.Context, marker record.Marker, outcome record.Outcome) error {
	c.Stop()
	return c.put(ctx, c.writer.Do, marker, &outcome)
}

type write func(context.Context, func(*github.Client) error) error

func (c *Comment) put(ctx context.Context, write write, marker record.Marker, outcome *record.Outcome) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.log.Since(c.applied) {
		c.summary.Apply(e)
		c.applied++
	}
	c.summary.Outcome = outcome
	body := c.summary.Comment()
	if outcome == nil && body == c.shown {
		return nil
	}
	err := write(ctx, put(ctx, c.number, body, marker))
	if err == nil {
		c.shown = body
	}
	return err
}

func put(ctx context.Context, number int, body string, marker record.Marker) func(*github.Client) error {
	return func(client *github.Client) error {
		_, err := client.PutComment(ctx, number, record.MarkerPrefix(marker.ID), body+"\n\n"+marker.Encode())
		return err
	}
}

// EndInterrupted ends the comments that killed runs have left on the same issue
// or pull request. A run that is taken for killed, and is not, writes its comment again.
func (c *Comment) EndInterrupted(ctx context.Context, earlier []record.Marker) {
	for _, marker := range earlier {
		if marker.Outcome != "" {
			continue
		}
		marker.Outcome = record.Stopped
		// If this fails, the next run tries again.
		_ = c.writer.Try(ctx, func(client *github.Client) error {
			if id := marker.WorkflowRun; id != 0 && id != c.marker.WorkflowRun {
				if running, _ := client.IsRunning(ctx, id); running {
					return nil
				}
			}
			return put(ctx, c.number, report.Interrupted, marker)(client)
		})
	}
}
