package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v66/github"

	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

// NewReview is a review that neither approves nor requests changes.
type NewReview struct {
	CommitSHA string // the head that the comments' lines refer to
	Marker    string // tells this review from the bot's others on the pull request
	Body      string
	Comments  []InlineComment
}

// InlineComment is a comment on lines of the diff.
type InlineComment struct {
	Path            string
	Line, StartLine int    // StartLine is 0 for a single line
	Side            string // "RIGHT" if empty; "LEFT" for deleted lines
	Body            string
}

// PostedReview is a review that the bot wrote.
type PostedReview struct {
	Posted
	// InBody is set if this call had to move the inline comments into the body.
	InBody bool
}

// PostReview posts one review, unless the bot's review with that marker is there
// already. GitHub refuses a whole review for one bad anchor, without naming it;
// all comments then go into the body.
func (c *Client) PostReview(ctx context.Context, number int, review NewReview) (PostedReview, error) {
	find := func() (*gh.PullRequestReview, error) { return c.findReview(ctx, number, review.Marker) }
	submit := func(review NewReview) (*gh.PullRequestReview, error) {
		return writeOnce(ctx, func() (*gh.PullRequestReview, error) {
			created, _, err := c.rest.PullRequests.CreateReview(ctx, c.owner, c.name, number, review.request())
			return created, err
		}, find)
	}
	inBody := false
	posted, err := find()
	if posted == nil && err == nil {
		posted, err = submit(review)
		if statusOf(err) == http.StatusUnprocessableEntity && !says(err, "pending review") {
			inBody = len(review.Comments) > 0
			posted, err = submit(review.withoutAnchors(says(err, "commit")))
		}
	}
	if says(err, "pending review") {
		// With a personal token, the pending review is the person's own work.
		posted, err := c.PutComment(ctx, number, review.Marker, review.withoutAnchors(false).Body)
		return PostedReview{Posted: posted, InBody: true}, err
	}
	if err != nil {
		return PostedReview{}, explain(err, "post a review on "+c.describe(number), "pull-requests: write")
	}
	return PostedReview{Posted: Posted{ID: posted.GetID(), URL: posted.GetHTMLURL()}, InBody: inBody}, nil
}

// findReview also deletes a pending review of the bot's, which would block a new one.
func (c *Client) findReview(ctx context.Context, number int, marker string) (*gh.PullRequestReview, error) {
	reviews, err := allPages(func(page gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
		return c.rest.PullRequests.ListReviews(ctx, c.owner, c.name, number, &page)
	})
	if err != nil {
		return nil, err
	}
	var submitted []*gh.PullRequestReview
	for _, review := range reviews {
		if review.GetState() != pending {
			submitted = append(submitted, review)
		} else if err := c.discardPending(ctx, number, review); err != nil {
			return nil, err
		}
	}
	return lastOwn(ctx, c, submitted, marker)
}

func (c *Client) discardPending(ctx context.Context, number int, review *gh.PullRequestReview) error {
	self, err := c.Identity(ctx)
	if err != nil || !self.Is(Actor{Login: review.GetUser().GetLogin()}) {
		return err
	}
	if !strings.HasSuffix(self.Login, botSuffix) && !markdown.HasMarker(review.GetBody(), markdown.MarkerPrefix) {
		return nil // a person's draft
	}
	_, _, err = c.rest.PullRequests.DeletePendingReview(ctx, c.owner, c.name, number, review.GetID())
	if statusOf(err) == http.StatusNotFound {
		return nil
	}
	return err
}

func (r NewReview) request() *gh.PullRequestReviewRequest {
	request := &gh.PullRequestReviewRequest{Event: new("COMMENT"), Body: new(marked(r.Body, r.Marker))}
	if r.CommitSHA != "" {
		request.CommitID = &r.CommitSHA
	}
	for _, comment := range r.Comments {
		draft := &gh.DraftReviewComment{
			Path: &comment.Path, Line: &comment.Line, Side: new(cmp.Or(comment.Side, "RIGHT")),
			Body: new(fit(comment.Body)),
		}
		if comment.isRange() {
			draft.StartLine, draft.StartSide = &comment.StartLine, draft.Side
		}
		request.Comments = append(request.Comments, draft)
	}
	return request
}

func (c InlineComment) isRange() bool { return c.StartLine > 0 && c.StartLine < c.Line }

// withoutAnchors can drop the commit too, which a force push may have taken away.
func (r NewReview) withoutAnchors(dropCommit bool) NewReview {
	parts := []string{r.Body}
	for _, comment := range r.Comments {
		place := fmt.Sprintf("%s:%d", comment.Path, comment.Line)
		if comment.isRange() {
			place = fmt.Sprintf("%s:%d-%d", comment.Path, comment.StartLine, comment.Line)
		}
		parts = append(parts, "#### "+markdown.Code(place), comment.Body)
	}
	r.Body, r.Comments = strings.Join(parts, "\n\n"), nil
	if dropCommit {
		r.CommitSHA = ""
	}
	return r
}
