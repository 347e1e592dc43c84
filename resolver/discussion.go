package resolver

import (
	"context"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/threads"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// discussedJob is a job on a pull request that reads its reviews.
type discussedJob struct {
	pullJob
	discussion github.Discussion
	writers    map[string]bool
	scope      trigger.Scope
}

func (j *discussedJob) read(ctx context.Context, r *run) error {
	err := j.readPull(ctx, r, func() (err error) {
		if j.discussion, err = r.client.Discussion(ctx, r.Trigger.Number); err == nil {
			j.writers, err = r.client.Writers(ctx, speakers(j.discussion))
		}
		return err
	})
	if err == nil {
		j.scope, err = j.readScope(ctx, r)
	}
	return err
}

func speakers(discussion github.Discussion) (logins []string) {
	for _, post := range posts(discussion) {
		logins = append(logins, post.Author.Login)
	}
	return logins
}

func posts(discussion github.Discussion) (all []github.Post) {
	for _, review := range discussion.Reviews {
		if review.Body != "" {
			all = append(all, review.Post)
		}
	}
	for _, thread := range discussion.Threads {
		for _, comment := range thread.Comments {
			all = append(all, comment.Post)
		}
	}
	return all
}

// readScope widens the event of one part of a review to all that the review asks for.
func (j *discussedJob) readScope(ctx context.Context, r *run) (trigger.Scope, error) {
	var whole trigger.WholeReview
	var rules trigger.Rules
	if id := r.Trigger.ReviewID; id != 0 {
		self, err := r.client.Identity(ctx)
		if err == nil {
			rules, err = r.Rules(ctx, r.client)
		}
		if err != nil {
			return trigger.Scope{}, err
		}
		whole = j.wholeReview(id, self.Is(j.pull.Author) && j.onOwnBranch(rules.BranchPrefix))
	}
	return rules.ScopeOf(r.Trigger, whole), nil
}

func (j *discussedJob) wholeReview(id int64, ownPull bool) (whole trigger.WholeReview) {
	for _, review := range j.discussion.Reviews {
		if review.ID == id {
			whole.Body, whole.RequestsChanges = review.Body, ownPull && review.State == github.ReviewChangesRequested
		}
	}
	for _, thread := range j.discussion.Threads {
		for _, comment := range thread.Comments {
			if comment.ReviewID == id {
				whole.Comments = append(whole.Comments, trigger.ReviewComment{ID: comment.ID, ThreadID: thread.ID, Body: comment.Body})
			}
		}
	}
	return whole
}

func (j *discussedJob) admit(_ context.Context, r *run) error {
	// Workflow runs may start side by side, too soon to see each other's comment.
	if r.WorkflowRun != 0 && !j.scope.Leads {
		return trigger.Ignored("another event of the same review starts the run")
	}
	return j.admitPull(r)
}

func (j *discussedJob) voices(r *run) threads.Voices {
	return threads.Voices{Self: r.identity, Writers: j.writers, Bots: r.config.ReviewBots}
}

// heardReviews returns the reviews with a text by maintainers and review bots,
// less those that were dismissed or hidden.
func (j *discussedJob) heardReviews(r *run) (heard []github.Review) {
	for _, review := range j.discussion.Reviews {
		if review.Body != "" && !review.Hidden && review.State != github.ReviewDismissed && j.voices(r).Heard(review.Post) {
			heard = append(heard, review)
		}
	}
	return heard
}

// author tells the model how much weight a post has.
func (j *discussedJob) author(r *run) func(github.Post) string {
	return func(post github.Post) string {
		if voices := j.voices(r); voices.Own(post) {
			return "you"
		} else if !voices.Heard(post) {
			return post.Author.Login + " (no write access)"
		}
		return post.Author.Login
	}
}
