package fakegithub

import (
	"cmp"
	"errors"
)

func listReviews(c *call) (any, error) {
	return page(c, c.pull.reviewsFor(c.Login), func(r *Review) object { return c.withHTML(r.json()) }), nil
}

func getReview(c *call) (any, error) { return c.withHTML(c.review.json()), nil }

type reviewInput struct {
	CommitID string `json:"commit_id"`
	Body     string
	Event    Verdict
	Comments []Note
}

func createReview(c *call, in reviewInput) (any, error) {
	if in.Body == "" && (in.Event == Commented || in.Event == RequestChanges) {
		return nil, reviewRefused("Review body is required")
	}
	r, err := c.pull.addReview(c.Login, in.Event, in.Body, in.CommitID, in.Comments)
	if err != nil {
		return nil, err
	}
	return r.json(), nil
}

func submitReview(c *call, in reviewInput) (any, error) {
	r := c.review
	if r.State != "PENDING" || in.Event == Pending {
		return nil, reviewRefused("Could not submit pull request review.")
	}
	body := cmp.Or(in.Body, r.Body)
	if err := c.pull.checkVerdict(c.Login, in.Event, body, len(r.Comments)); err != nil {
		return nil, reviewRefused(err.Error())
	}
	r.Body = body
	r.submit(in.Event)
	return r.json(), nil
}

func deleteReview(c *call) (any, error) {
	if c.review.State != "PENDING" {
		return nil, reviewRefused("Can not delete a non-pending pull request review")
	}
	c.review.discard()
	return c.review.json(), nil
}

func listReviewComments(c *call) (any, error) {
	comments := c.pull.reviewCommentsFor("")
	if c.review != nil {
		comments = c.review.Comments
	}
	return page(c, comments, func(comment *ReviewComment) object { return c.withHTML(comment.json()) }), nil
}

func getReviewComment(c *call) (any, error) { return c.withHTML(c.reviewComment.json()), nil }

func updateReviewComment(c *call, in bodyInput) (any, error) {
	if err := c.mayEdit(); err != nil {
		return nil, err
	}
	if err := checkComment("PullRequestReviewComment", in.Body); err != nil {
		return nil, err
	}
	c.reviewComment.emit("edited", c.Login, object{"changes": c.reviewComment.edit(c.Login, in.Body)})
	return c.reviewComment.json(), nil
}

func createReviewComment(c *call, in struct {
	Note
	CommitID    string `json:"commit_id"`
	InReplyTo   int64  `json:"in_reply_to"`
	SubjectType string `json:"subject_type"`
}) (any, error) {
	const resource = "PullRequestReviewComment"
	p := c.pull
	if in.InReplyTo != 0 {
		c.reviewComment = first(p.reviewCommentsFor(""), func(c *ReviewComment) bool { return c.ID == in.InReplyTo })
		if c.reviewComment == nil {
			return nil, invalidField(resource, "in_reply_to", "invalid")
		}
		return createReply(c, bodyInput{in.Body})
	}
	if p.checkReviewable("", in.CommitID) != nil || in.CommitID == "" {
		return nil, invalidField(resource, "commit_id", "invalid")
	}
	t, err := p.anchor(in.CommitID, in.Note)
	if in.SubjectType == "file" && errors.Is(err, errLineOutsideDiff) {
		t, err = &Thread{Note: Note{Path: in.Path, Side: "RIGHT", Body: in.Body}, pull: p, commit: in.CommitID}, nil
	}
	if err != nil {
		return nil, invalid(resource, err.Error())
	}
	start := func(r *Review) *ReviewComment { return r.startThread(t, in.Body) }
	comment, err := p.loneComment(c.Login, in.Body, in.CommitID, start)
	if err != nil {
		return nil, err
	}
	return created(comment.json())
}

func createReply(c *call, in bodyInput) (any, error) {
	t := c.reviewComment.thread
	if t.Comments[0] != c.reviewComment {
		return nil, invalid("PullRequestReviewComment", "Replies to replies are not supported")
	}
	if err := c.spendReply(); err != nil {
		return nil, err
	}
	comment, err := t.reply(c.Login, in.Body)
	if err != nil {
		return nil, err
	}
	return created(comment.json())
}
