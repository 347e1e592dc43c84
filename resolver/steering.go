package resolver

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/steer"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

const steeringInterval = 10 * time.Second

const alreadySteered trigger.Ignored = "the comment was given to the run that was under way"

// acts returns what the request was merged from, or else its trigger alone.
func (r Request) acts() []trigger.Trigger {
	if len(r.Merged) > 0 {
		return r.Merged
	}
	return []trigger.Trigger{r.Trigger}
}

// admitRemaining reads the job, less the comments that have steered an earlier run.
func admitRemaining(ctx context.Context, request Request) (job.Job, error) {
	j, err := request.source.admit(ctx, request)
	if err != nil {
		return j, err
	}
	steered := steeredIn(j.Subject().Earlier)
	left := slices.DeleteFunc(slices.Clone(request.acts()), func(act trigger.Trigger) bool {
		return slices.ContainsFunc(steered, func(comment int64) bool { return trigger.IsOfComment(act.Key, comment) })
	})
	switch len(left) {
	case len(request.acts()):
		return j, nil
	case 0:
		return nil, alreadySteered
	}
	request.Trigger = trigger.Merge(left)
	if err := request.source.authorize(ctx, request.Trigger); err != nil {
		return nil, err
	}
	return request.source.admit(ctx, request)
}

func steeredIn(markers []record.Marker) (comments []int64) {
	for _, marker := range markers {
		comments = append(comments, marker.Steered...)
	}
	return comments
}

// mergedComments lists the comments among the acts of a merged request, whose key names only the last.
func (r Request) mergedComments() (comments []int64) {
	for _, act := range r.Merged {
		if act.Key != r.Trigger.Key && trigger.IsOfComment(act.Key, act.CommentID) {
			comments = append(comments, act.CommentID)
		}
	}
	return comments
}

// claimed reports whether a comment has asked for this run or an earlier one, or has steered one.
func claimed(request Request, earlier []record.Marker, comment int64) bool {
	asks := func(act trigger.Trigger) bool { return trigger.IsOfComment(act.Key, comment) }
	asked := func(marker record.Marker) bool { return trigger.IsOfComment(marker.Trigger, comment) }
	taken := func(steering record.Steering) bool { return steering.Comment == comment }
	return slices.ContainsFunc(request.acts(), asks) ||
		slices.ContainsFunc(earlier, asked) ||
		slices.Contains(steeredIn(earlier), comment) ||
		slices.ContainsFunc(record.All[record.Steering](request.Log), taken)
}

// takeSteering puts writers' comments in the log, where the attempts find them, until stop is called.
func (p *Pipeline) takeSteering(ctx context.Context, request Request, admitted admission) (stop func()) {
	// Only where an event made the request will the comment's own run wait for this one.
	// A plan is steered too, lest a remark on it start a fix that follows a plan which nobody has read.
	if request.Trigger.Kind == trigger.Review || request.Trigger.At.IsZero() || request.Trigger.Number == 0 {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		subject, writer := admitted.job.Subject(), request.source.writer(request)
		asked := subject.Trigger
		asked.At = request.Trigger.At // a repair's subject has the time of a request that may be weeks old
		watch := steer.NewWatch(asked, func(comment int64) bool {
			return claimed(request, subject.Earlier, comment)
		})
		for {
			select {
			case <-time.After(steeringInterval):
			case <-ctx.Done():
				return
			}
			var found []record.Steering
			// What fails is tried again, and what is never taken starts the next run.
			_ = writer.Try(ctx, func(client *github.Client) (err error) {
				found, err = watch.Look(ctx, client, func() (trigger.Rules, error) { return p.Rules(ctx, client) })
				return err
			})
			for _, steering := range found {
				_ = record.Append(request.Log, steering) // a broken log fails the run at its next event
			}
			if len(found) > 0 {
				// An edit is never cut short, lest it land after the summary.
				edit, done := context.WithTimeout(context.WithoutCancel(ctx), steeringInterval)
				_ = admitted.comment.Update(edit)
				done()
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// noticeSteering says what has become of each comment that the run took.
func noticeSteering(log *event.Log, outcome record.Outcome) {
	heard := attempt.Heard(log)
	for _, steering := range record.All[record.Steering](log) {
		switch {
		case !slices.Contains(heard, steering.Comment):
			record.Tellf(log, "The model did not get to %s, which is left to the next run.", steering.Link())
		case outcome.Kind == record.Stopped || outcome.Kind == record.Failed:
			const unfinished = "The model read %s, but may not have carried it out. " +
				"It starts no run of its own: when you ask again, the model reads it again."
			record.Tellf(log, unfinished, steering.Link())
		default:
			record.Tellf(log, "The model read %s during this run, so that comment gets no run of its own.", steering.Link())
		}
	}
}
