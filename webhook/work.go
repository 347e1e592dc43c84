package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

const (
	// maxDeaths keeps a run that kills its worker from killing them all for ever.
	maxDeaths = 10
	// maxOutages does the same for a run that makes the database fail, as by filling its disk.
	maxOutages = 12
	// With firstPostponement doubled each time, a run waits about an hour for GitHub.
	maxPostponements  = 8
	firstPostponement = 15 * time.Second
)

// work claims the next run and sees it to its end, or to its hand-over.
func (s *Server) work(context.Context, *river.Job[runJob]) error {
	// River cancels a job at shutdown, which is just when the last writes matter.
	ctx := context.WithoutCancel(s.working)
	if s.working.Err() != nil {
		return nil
	}
	var claim *store.Claim
	err := bounded(ctx, func(ctx context.Context) (err error) {
		claim, err = s.store.Claim(ctx, leaseTime)
		return err
	})
	if claim == nil {
		return err
	}
	a := s.newAttempt(claim)
	defer a.cancel(nil)
	if err := s.runClaimed(a); err != nil {
		s.release(ctx, a)
	}
	return bounded(ctx, s.scheduleRuns)
}

// runClaimed ends or postpones a run. Its only error is ErrHandedOver.
func (s *Server) runClaimed(a *attempt) error {
	s.leases.add(a)
	defer s.leases.remove(a)
	events, damage, err := a.readLog()
	if err != nil {
		return err
	}
	a.log.Info("run started", "resumed", len(events) > 0)
	if reason := reasonToGiveUp(a.Claim, damage); reason != "" {
		return s.giveUp(a, events, reason)
	}
	log := event.NewLog(a, events)
	result, failure := s.runPipeline(a, log)
	if errors.Is(failure, interrupt.ErrHandedOver) {
		return failure
	}
	if result.Postponed {
		wait := firstPostponement << a.Outages
		a.log.Warn("run postponed", "wait", wait.String(), "reason", result.Reason)
		return a.persist(func(ctx context.Context) error { return s.store.Postpone(ctx, a.Claim, wait) })
	}
	if result.CheckpointUnsaved {
		s.saveCheckpointAsPatch(a)
	}
	if result.SummaryDue {
		if err := s.ensureSummary(a, log.Since(0), result.Outcome); err != nil {
			return err
		}
	}
	return s.end(a, log.Since(0), result.Outcome)
}

func (s *Server) runPipeline(a *attempt, log *event.Log) (resolver.Result, error) {
	request := resolver.Request{
		ID: a.Run, Trigger: a.Trigger, Merged: a.Merged, Log: log,
		Checkpoint: a, MayWrite: a.mayWrite, Postpone: a.postpone,
	}
	err := a.persist(func(ctx context.Context) (err error) {
		request.TokenShare, err = s.tokenShare(ctx, a.Trigger)
		return err
	})
	if err != nil {
		return resolver.Result{}, err
	}
	if s.PublicURL != "" && s.SiteToken != "" {
		request.LogURL = strings.TrimSuffix(s.PublicURL, "/") + "/runs/" + a.Run
	}
	return s.Pipeline.Run(a.ctx, request)
}

// reasonToGiveUp is empty for a run that is worth another attempt.
func reasonToGiveUp(claim *store.Claim, damage error) string {
	switch {
	case claim.Damage != nil:
		return claim.Damage.Error()
	case damage != nil:
		return damage.Error()
	case claim.Deaths >= maxDeaths:
		return fmt.Sprintf("%d workers died during this run: look for a lack of memory or disk on the server",
			claim.Deaths)
	case claim.Outages >= maxOutages:
		return fmt.Sprintf("%d outages interrupted this run: check the server's database and its disk", claim.Outages)
	}
	return ""
}

// giveUp ends a run without the pipeline. An outcome that the run had reached stands.
func (s *Server) giveUp(a *attempt, events []event.Event, reason string) error {
	// With one more death, making the patch may be what kills.
	saved, reached := false, report.Summarize(events).Outcome
	if a.Deaths <= maxDeaths && (reached == nil || !reached.Withheld) {
		saved = s.saveCheckpointAsPatch(a)
	}
	if saved {
		reason += ". The server's operator has the change so far, as the patch of run " + a.Run
	}
	failed := record.Outcome{Kind: record.Failed, Reason: reason, Cost: event.Sum(events).Cost}
	outcome := *cmp.Or(reached, &failed)
	if err := s.ensureSummary(a, events, outcome); err != nil {
		return err
	}
	return s.end(a, events, outcome)
}

func (s *Server) end(a *attempt, events []event.Event, outcome record.Outcome) error {
	patch, err := s.collectFiles(a.Run, outcome, events)
	if err != nil {
		a.log.Warn("the run's folder could not be tidied", "error", err)
	}
	if patch != nil {
		defer patch.Close()
	}
	warnings := report.Summarize(events).Warnings()
	err = a.persist(func(ctx context.Context) error { return s.store.End(ctx, a.Claim, outcome, patch, warnings...) })
	if err != nil {
		return err
	}
	s.metrics.runs.WithLabelValues(string(outcome.Kind), string(outcome.Proof)).Observe(time.Since(a.began).Seconds())
	level := slog.LevelInfo
	if outcome.Kind == record.Failed {
		level = slog.LevelWarn
	}
	a.log.Log(a.held, level, "run ended",
		"outcome", outcome.Kind, "proof", outcome.Proof, "cost", outcome.Cost, "reason", outcome.Reason)
	return nil
}

// release tells the database that this worker has left a run alive, so that it
// is not counted as dead. Unless the process is stopping, the cause was an
// outage, and the worker waits for its end.
func (s *Server) release(ctx context.Context, a *attempt) {
	s.metrics.handOvers.Inc()
	a.log.Info("run handed over")
	var err error
	if s.working.Err() != nil {
		err = bounded(ctx, func(ctx context.Context) error { return s.store.Release(ctx, a.Claim) })
	} else {
		err = a.retry(s.working, 0, func(ctx context.Context) error { return s.store.ReleaseAfterOutage(ctx, a.Claim) })
	}
	if err != nil {
		a.log.Warn("run left to another worker", "error", err)
	}
}
