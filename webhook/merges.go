package webhook

import (
	"context"
	"errors"
	"path"
	"strconv"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

const (
	// pullsAtOnce leaves most of an account's rate limit to its runs.
	pullsAtOnce = 100
	// unreachable is the state of a pull request about which GitHub refuses to answer.
	unreachable github.State = "unknown"
)

// notePull records that a pull request was merged, closed or reopened, whoever
// did it. It reports whether a run had opened it.
func (s *Server) notePull(ctx context.Context, event string, e envelope) (bool, error) {
	if event != "pull_request" || e.Action != "closed" && e.Action != "reopened" {
		return false, nil
	}
	state := github.StateOf(e.Action == "closed", e.PullRequest.Merged)
	return s.store.PullChanged(ctx, text.Printable(e.PullRequest.URL), state)
}

// askAboutPulls asks GitHub once about each pull request that a run has opened. That
// finds the merges that came before the run's end, or before the server counted them.
func (s *Server) askAboutPulls(ctx context.Context) error {
	pulls, failures := s.store.UnknownPulls(ctx, pullsAtOnce)
	for _, pull := range pulls {
		failures = errors.Join(failures, bounded(ctx, func(ctx context.Context) error {
			state, err := s.stateOf(ctx, pull)
			if err != nil {
				return err
			}
			return s.store.PullFound(ctx, pull.URL, state)
		}))
	}
	return failures
}

func (s *Server) stateOf(ctx context.Context, pull store.OpenedPull) (github.State, error) {
	number, err := strconv.Atoi(path.Base(pull.URL))
	if err != nil || !s.serves(pull.Trigger.Owner) {
		return unreachable, nil
	}
	client, err := s.clientFor(ctx, pull.Trigger)
	if err != nil {
		return "", err
	}
	found, err := client.PullRequest(ctx, number)
	if err != nil && ctx.Err() == nil && !github.Passing(err) {
		s.Logger.Info("pull request not read", "url", pull.URL, "reason", err.Error())
		return unreachable, nil
	}
	return github.StateOf(found.Closed, found.Merged), err
}
