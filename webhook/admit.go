package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"

	"github.com/riverqueue/river"

	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

// admit acts on a stored delivery. The sender is checked here, and not only by
// the pipeline, so that a stranger's request never touches a maintainer's run.
func (s *Server) admit(ctx context.Context, job *river.Job[delivery]) error {
	log := s.Logger.With("delivery", job.Args.GUID)
	err := s.handleDelivery(ctx, job, log)
	// GitHub answers "not found" once the repository or the installation is gone.
	if _, ignored := errors.AsType[trigger.Ignored](err); ignored || errors.Is(err, github.ErrNotFound) {
		log.Info("request ignored", "reason", err.Error())
		return nil
	} else if err != nil {
		log.Warn("request put off", "attempt", job.Attempt, "error", err)
	}
	return err
}

func (s *Server) handleDelivery(ctx context.Context, job *river.Job[delivery], log *slog.Logger) (err error) {
	d := job.Args
	request := store.Request{Delivery: d.GUID, Arrival: job.ID}
	if d.Payload != nil {
		request.Trigger, err = trigger.Origin(d.Event, d.Payload)
	} else {
		err = json.Unmarshal(d.Trigger, &request.Trigger)
	}
	if err != nil {
		return err
	}
	client, err := s.clientFor(ctx, request.Trigger)
	if err != nil {
		return err
	}
	if d.Payload != nil {
		rules, err := s.rulesFor(ctx, client, d.Payload)
		if err != nil {
			return err
		}
		request.Trigger, err = resolver.ReadEvent(ctx, client, d.Event, d.Payload, rules)
		if err != nil {
			return err
		}
	}
	if handled, err := s.store.Handled(ctx, request.Key); err != nil {
		return err
	} else if handled {
		return alreadyHandled
	}
	if err := authorize(ctx, client, &request.Trigger); err != nil {
		return err
	}
	log = log.With("repository", client.FullName(), "number", request.Number, "sender", request.Sender)
	if request.Kind == trigger.Help {
		err := s.Pipeline.PostHelp(ctx, client, request.Trigger) // at once, also while a run is under way
		if err == nil {
			log.Info("commands listed")
		}
		return err
	}
	return s.queueOrStop(ctx, request, log)
}

// authorize also finds the pull request of a repair that names only a branch.
func authorize(ctx context.Context, client *github.Client, t *trigger.Trigger) error {
	if t.Cause == trigger.Closed {
		return nil // GitHub has let the sender close it, as its author or with the triage role
	} else if t.Kind == trigger.Repair {
		// The branch is the bot's own, and the pipeline checks whoever asked for it.
		return findRepaired(ctx, client, t)
	}
	return job.Authorize(ctx, client, *t)
}

func findRepaired(ctx context.Context, client *github.Client, t *trigger.Trigger) error {
	if t.Number != 0 {
		return nil
	}
	pull, err := client.FindPullRequest(ctx, t.HeadBranch)
	if err != nil {
		return err
	} else if pull == nil {
		return trigger.TargetClosed
	}
	t.Number = pull.Number
	return nil
}

func (s *Server) queueOrStop(ctx context.Context, request store.Request, log *slog.Logger) error {
	if request.Kind == trigger.Stop {
		err := s.store.Stop(ctx, request, stopReason(request.Trigger))
		if err == nil {
			log.Info("stop requested")
		}
		return err
	}
	id, err := s.store.Enqueue(ctx, request)
	if err != nil {
		return err
	} else if id == "" {
		return alreadyHandled
	}
	log.Info("run queued", "run", id, "kind", request.Kind)
	return s.scheduleRuns(ctx)
}

func stopReason(t trigger.Trigger) string {
	switch t.Cause {
	case trigger.Unlabeled:
		return t.Sender + " removed the label"
	case trigger.Closed:
		return t.Sender + " closed it"
	}
	return t.Sender + " asked to stop"
}
