// Package report turns a run's event log into what people read: the status
// comment, the pull request, and the log as text or as a page.
package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tasks"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// Run is what a log says so far. The zero Run is that of an empty log.
type Run struct {
	record.Header
	event.Totals
	Model       string
	Began, Last time.Time
	Stage       record.Stage
	Status      event.StatusChange
	Notices     []record.Notice
	Change      record.Change
	Proof       *record.Proof
	Outcome     *record.Outcome
	Discovered  record.Discovered
	Tasks       []tasks.Task
	Timeline    []Entry
	DryRun      bool

	cache    cacheWatch
	steering []record.Steering
	attempts attempts
	// summary is what the model said of its work when it last finished.
	summary string
	// These are about the whole pull request, if the run added to one.
	pullProof    *record.Proof
	pullHeldBack record.PullHeldBack
}

// Summarize reads a log.
func Summarize(events []event.Event) *Run {
	var run Run
	for _, e := range events {
		run.Apply(e)
	}
	return &run
}

// Apply takes in the next event of the log.
func (r *Run) Apply(e event.Event) {
	r.Last = e.Time
	if r.Began.IsZero() {
		r.Began = e.Time
	}
	r.Add(e)
	if e.Branch != 0 {
		r.applyBranch(e)
		return
	}
	switch payload := e.Payload.(type) {
	case event.Briefing:
		r.Model = payload.Model
	case event.StatusChange:
		r.Status = payload
	case event.Reply:
		r.applySpending(payload)
	case event.Observation:
		r.applyTasks(payload)
	case event.Note:
		r.applyFact(e)
		r.applyAttempts(e)
	}
	r.extendTimeline(e)
}

func (r *Run) applyFact(e event.Event) {
	if header, ok := record.Read[record.Header](e); ok {
		r.Header = header
	} else if stage, ok := record.Read[record.Stage](e); ok {
		r.Stage = stage
	} else if notice, ok := record.Read[record.Notice](e); ok {
		r.notice(notice)
	} else if change, ok := record.Read[record.Change](e); ok {
		r.Change = change
	} else if evidence, ok := record.Read[record.Proof](e); ok {
		r.Proof = &evidence
	} else if whole, ok := record.Read[record.PullProof](e); ok {
		r.pullProof = (*record.Proof)(&whole)
	} else if held, ok := record.Read[record.PullHeldBack](e); ok {
		r.pullHeldBack = held
	} else if found, ok := record.Read[record.Discovered](e); ok {
		r.Discovered = found
	} else if outcome, ok := record.Read[record.Outcome](e); ok {
		r.Outcome = &outcome
	} else if steering, ok := record.Read[record.Steering](e); ok {
		r.steering = append(r.steering, steering)
	} else if _, ok := record.Read[record.DryRun](e); ok {
		r.DryRun = true
	}
}

func (r *Run) notice(notice record.Notice) {
	if !slices.Contains(r.Notices, notice) {
		r.Notices = append(r.Notices, notice)
	}
}

// Figures returns the steps, time and cost on one line.
func (r *Run) Figures() string {
	return fmt.Sprintf("%s · %s · %s", count(r.Steps, "step"), r.Last.Sub(r.Began).Round(time.Second), r.Dollars())
}

// Current returns the latest call, or an empty text before the first.
func (r *Run) Current() string {
	for _, entry := range slices.Backward(r.Timeline) {
		if entry.Kind == Call {
			return entry.Title
		}
	}
	return ""
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
