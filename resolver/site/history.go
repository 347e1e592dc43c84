package site

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/site/worktree"
)

var errHistoryTooSlow = errors.New("it took more than a sixth of the run's time; the setting is timeout")

// fetchHistory leaves most of the set-up's time to the set-up, which waits for it.
func (s *Site) fetchHistory(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Until(s.options.SetupDeadline)/3, errHistoryTooSlow)
	defer cancel()
	options := s.options.History
	options.Commits = slices.Concat(options.Commits, []string{s.options.Frozen})
	history, err := s.options.Git.FetchHistory(ctx, options)
	if err != nil && ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	return history, err
}

// checkoutWithHistory waits for both. The run does without a history that could not be fetched.
func (s *Site) checkoutWithHistory(ctx context.Context) (*worktree.Worktree, error) {
	checkout, err := s.worktree.wait(ctx)
	if err != nil {
		return nil, err
	}
	history, err := s.history.wait(ctx)
	if err != nil {
		return checkout, ctx.Err()
	}
	return checkout, checkout.AddHistory(ctx, s.setupBox, history)
}

// HistoryError says why the checkout has only one commit, if fetching the rest has failed by now.
func (s *Site) HistoryError() error {
	select {
	case <-s.history.ended:
		return s.history.err
	default:
		return nil
	}
}
