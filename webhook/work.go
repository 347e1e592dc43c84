package webhook

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

const (
	// maxSetbacks keeps a run that kills its worker from killing them all for ever.
	maxSetbacks = 10
	// With firstPostponement doubled each time, a run waits about an hour for GitHub.
	maxPostponements  = 8
	firstPostponement = 15 * time.Second
)

// work claims the next run and sees it to its end, or to its hand-over.
func (s *Server) work(context.Context, *river.Job[ticket]) error {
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
	defer s.leases.keep(a)()
	if err := s.attend(ctx, a); err != nil {
		a.log.Warn("run left to another worker", "error", err)
	}
	return bounded(ctx, s.offer)
}

func (s *Server) attend(ctx context.Context, a *attempt) error {
	began := time.Now()
	log, outcome, failure := s.runPipeline(a)
	switch {
	case errors.Is(failure, resolver.ErrHandedOver):
		s.metrics.handOvers.Inc()
		a.log.Info("run handed over")
		if s.working.Err() == nil {
			return nil // the claim is lost, or the database is out of reach
		}
		return bounded(ctx, func(ctx context.Context) error { return s.store.Release(ctx, a.Claim) })
	case a.Setbacks < maxPostponements && a.mayPass(failure, log):
		wait := firstPostponement << a.Setbacks
		a.log.Warn("run postponed", "wait", wait.String(), "reason", outcome.Reason)
		return a.persist(func(ctx context.Context) error { return s.store.Postpone(ctx, a.Claim, wait, a.inherited) })
	}
	if err := s.rescue(a); err != nil {
		a.log.Warn("the run's change could not be saved", "error", err)
	}
	patch, err := s.collectFiles(a.Run, outcome, log)
	if err != nil {
		a.log.Warn("the run's folder could not be tidied", "error", err)
	}
	if err := a.persist(func(ctx context.Context) error { return s.store.End(ctx, a.Claim, outcome, patch) }); err != nil {
		return err
	}
	s.metrics.runs.WithLabelValues(string(outcome.Kind), string(outcome.Proof)).Observe(time.Since(began).Seconds())
	level := slog.LevelInfo
	if outcome.Kind == report.Failed {
		level = slog.LevelWarn
	}
	a.log.Log(ctx, level, "run ended", "outcome", outcome.Kind, "proof", outcome.Proof, "cost", outcome.Cost, "reason", outcome.Reason)
	return nil
}

func (s *Server) runPipeline(a *attempt) (*event.Log, resolver.Outcome, error) {
	log, err := a.openLog()
	if err != nil {
		return nil, resolver.Outcome{}, err
	}
	a.log.Info("run started", "resumed", len(log.Since(0)) > 0)
	if a.Setbacks >= maxSetbacks && report.Summarize(log.Since(0)).Outcome == nil {
		// With an outcome in the log, the pipeline only posts the summary.
		reason := fmt.Sprintf("%d workers died during this run: look for a lack of memory or disk on the server", a.Setbacks)
		if err := report.Record(log, resolver.Outcome{Kind: report.Failed, Reason: reason}); err != nil {
			return nil, resolver.Outcome{}, err
		}
	}
	request := resolver.Request{ID: a.Run, Trigger: a.Trigger, Log: log, Checkpoint: a, MayWrite: a.mayWrite}
	if err := a.persist(func(ctx context.Context) (err error) {
		request.TokenShare, err = s.tokenShare(ctx, a.Trigger)
		return err
	}); err != nil {
		return nil, resolver.Outcome{}, err
	}
	if s.PublicURL != "" && s.SiteToken != "" {
		request.LogURL = strings.TrimSuffix(s.PublicURL, "/") + "/runs/" + a.Run
	}
	outcome, err := s.Pipeline.Run(a.ctx, request)
	return log, outcome, err
}

// mayPass reports a failure to prepare that may not happen again. Were it final,
// a new request would vanish without a word, and a resumed run lose its work.
func (a *attempt) mayPass(failure error, log *event.Log) bool {
	_, final := errors.AsType[*resolver.SettingError](failure)
	return failure != nil && !final && (report.Summarize(log.Since(0)).ID == "" || a.restoringFiles.Load())
}
