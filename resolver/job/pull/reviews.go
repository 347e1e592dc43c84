package pull

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/findings"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/threads"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// ReviewsForge also reads a pull request's reviews.
type ReviewsForge interface {
	Forge
	Discussion(ctx context.Context, number int) (github.Discussion, error)
	Writers(ctx context.Context, logins []string) (map[string]bool, error)
}

// Reviewed is a pull request with its reviews and threads.
type Reviewed struct {
	Pull
	Discussion github.Discussion
	// Writers tells who of those that have spoken may write to the repository.
	Writers map[string]bool
	// Asked is all that the request asks for. An event may show only a part of a review.
	Asked trigger.Scope
	// History is what the bot's own reviews came to.
	History findings.History
}

// ReadReviewed is Read with the reviews.
func ReadReviewed(ctx context.Context, forge ReviewsForge, request job.Request) (Reviewed, error) {
	var r Reviewed
	var rules trigger.Rules
	var reading errgroup.Group
	reading.Go(func() (err error) { r.Pull, err = Read(ctx, forge, request); return err })
	reading.Go(func() (err error) {
		if r.Discussion, err = forge.Discussion(ctx, request.Trigger.Number); err != nil {
			return err
		}
		r.Writers, err = forge.Writers(ctx, Speakers(r.Discussion))
		return err
	})
	if request.Trigger.ReviewID != 0 {
		reading.Go(func() (err error) { rules, err = request.Rules(ctx); return err })
	}
	if err := reading.Wait(); err != nil {
		return Reviewed{}, err
	}
	r.Asked = rules.ScopeOf(request.Trigger, r.wholeReview(request.Trigger.ReviewID, r.IsOwn(rules.BranchPrefix)))
	r.History = findings.Recall(r.Discussion.Reviews, r.About.Self, request.RunID)
	return r, nil
}

// Speakers lists who has written in a discussion.
func Speakers(discussion github.Discussion) (logins []string) {
	for _, post := range Posts(discussion) {
		logins = append(logins, post.Author.Login)
	}
	return logins
}

// Posts lists the reviews that have a text, and the comments of all threads.
func Posts(discussion github.Discussion) (all []github.Post) {
	for _, comment := range discussion.Comments() {
		all = append(all, comment.Post)
	}
	return all
}

func (r Reviewed) wholeReview(id int64, ownPull bool) (whole trigger.WholeReview) {
	if id == 0 {
		return whole
	}
	for _, review := range r.Discussion.Reviews {
		if review.ID == id {
			whole.Body = review.Body
			whole.RequestsChanges = ownPull && review.State == github.ReviewChangesRequested
		}
	}
	for _, thread := range r.Discussion.Threads {
		for _, comment := range thread.Comments {
			if comment.ReviewID == id {
				part := trigger.ReviewComment{ID: comment.ID, ThreadID: thread.ID, Body: comment.Body}
				whole.Comments = append(whole.Comments, part)
			}
		}
	}
	return whole
}

// Admit is Pull.Admit, for one of the events of a review only.
func (r Reviewed) Admit() error {
	// Workflow runs may start side by side, too soon to see each other's comment.
	if r.Request.WorkflowRun != 0 && !r.Asked.Leads {
		return trigger.Ignored("another event of the same review starts the run")
	}
	return r.Pull.Admit()
}

// Participants tells whose feedback counts.
func (r Reviewed) Participants(settings config.Config) threads.Participants {
	return threads.Participants{Self: r.About.Self, Writers: r.Writers, Bots: settings.ReviewBots}
}

// Feedback returns the reviews with a text by maintainers and review bots, less
// those that were dismissed or hidden.
func (r Reviewed) Feedback(who threads.Participants) (reviews []github.Review) {
	for _, review := range r.Discussion.Reviews {
		if review.Body != "" && !review.Hidden && review.State != github.ReviewDismissed && who.Counts(review.Post) {
			reviews = append(reviews, review)
		}
	}
	return reviews
}

// OpenFindings returns the bot's latest reviews, which hold the findings outside
// the diff, and the unresolved threads that any of its reviews began.
func (r Reviewed) OpenFindings(who threads.Participants) (own github.Discussion) {
	const latest = 3
	reviews := r.History.Reviews
	own.Reviews = slices.DeleteFunc(slices.Clone(reviews[max(len(reviews)-latest, 0):]), func(review github.Review) bool {
		return review.Hidden || review.State == github.ReviewDismissed
	})
	approved, _ := who.AsOf(r.Discussion.Threads, r.About.AskedAt())
	for _, thread := range approved {
		first := thread.Comments[0]
		began := func(review github.Review) bool { return review.ID == first.ReviewID }
		if !thread.Resolved && first.ID == thread.ID && slices.ContainsFunc(reviews, began) {
			own.Threads = append(own.Threads, thread)
		}
	}
	return own
}
