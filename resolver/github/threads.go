package github

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"
)

// ReviewState is a reviewer's verdict.
type ReviewState string

// The states that matter to the bot.
const (
	ReviewChangesRequested ReviewState = "CHANGES_REQUESTED"
	ReviewDismissed        ReviewState = "DISMISSED"

	pending = "PENDING"
)

// Review is a submitted review. Its CreatedAt is when it was submitted.
type Review struct {
	Comment
	State     ReviewState
	CommitSHA string // the head that was reviewed
}

// Thread is a review thread, whole.
type Thread struct {
	ID     int64 // that of its first comment
	NodeID string
	Path   string
	// Line is 0 for a comment on a whole file, and StartLine for a single line. In an
	// outdated thread they are lines of CommitSHA; otherwise, of the present head.
	Line, StartLine int
	Side            string // "RIGHT", or "LEFT" for a deleted line
	Hunk            string // the diff as the reviewer saw it
	CommitSHA       string // the head that the reviewer saw
	Resolved        bool
	Outdated        bool
	Comments        []Comment // oldest first
}

// Discussion is all that reviewers have submitted on a pull request.
type Discussion struct {
	Reviews []Review
	Threads []Thread
}

// Comments lists the reviews that have a text, and the comments of all threads.
func (d Discussion) Comments() (all []Comment) {
	for _, review := range d.Reviews {
		if review.Body != "" {
			all = append(all, review.Comment)
		}
	}
	for _, thread := range d.Threads {
		all = append(all, thread.Comments...)
	}
	return all
}

const (
	threadCommentsFields = pageInfoFields + ` nodes { ` + commentFields +
		` state diffHunk originalCommit { oid } pullRequestReview { fullDatabaseId } }`
	// GitHub charges for a query by the most that it could return, so a thread's first page is small.
	discussionQuery = `query($owner: String!, $name: String!, $number: Int!, $reviews: String, $threads: String) {
		repository(owner: $owner, name: $name) { pullRequest(number: $number) {
			reviews(first: 100, after: $reviews) { ` + pageInfoFields + `
				nodes { ` + commentFields + ` state submittedAt commit { oid } } }
			reviewThreads(first: 50, after: $threads) { ` + pageInfoFields + ` nodes {
				id path line startLine originalLine originalStartLine diffSide isResolved isOutdated
				comments(first: 20) { ` + threadCommentsFields + ` }
			} }
		} }
	}`
	threadQuery = `query($id: ID!, $after: String) {
		node(id: $id) { ... on PullRequestReviewThread {
		comments(first: 100, after: $after) { ` + threadCommentsFields + ` } } }
	}`
)

type commitNode struct{ OID string }

type reviewNode struct {
	commentNode
	State       ReviewState
	SubmittedAt time.Time
	Commit      commitNode
}

type threadNode struct {
	ID, Path, DiffSide                               string
	Line, StartLine, OriginalLine, OriginalStartLine int
	IsResolved, IsOutdated                           bool
	Comments                                         connection[threadCommentNode]
}

type threadCommentNode struct {
	commentNode
	State, DiffHunk   string
	OriginalCommit    commitNode
	PullRequestReview struct{ FullDatabaseID json.Number }
}

// Discussion reads every submitted review and every thread of a pull request.
func (c *Client) Discussion(ctx context.Context, number int) (Discussion, error) {
	discussion, err := c.discussion(ctx, number)
	return discussion, explain(err, "read the reviews of "+c.describe(number), "pull-requests: read")
}

func (c *Client) discussion(ctx context.Context, number int) (Discussion, error) {
	type lists struct {
		Reviews       connection[reviewNode]
		ReviewThreads connection[threadNode]
	}
	var all lists
	for more := true; more; more = all.Reviews.PageInfo.HasNextPage || all.ReviewThreads.PageInfo.HasNextPage {
		var answer struct{ PullRequest *lists }
		err := c.query(ctx, discussionQuery, variables{
			"number":  number,
			"reviews": all.Reviews.PageInfo.EndCursor,
			"threads": all.ReviewThreads.PageInfo.EndCursor,
		}, &answer)
		err = present(answer.PullRequest, err)
		if err != nil {
			return Discussion{}, err
		}
		all.Reviews.add(answer.PullRequest.Reviews)
		all.ReviewThreads.add(answer.PullRequest.ReviewThreads)
	}
	for _, thread := range all.ReviewThreads.Nodes {
		if err := c.completeThread(ctx, thread); err != nil {
			return Discussion{}, err
		}
	}
	return Discussion{
		Reviews: slices.DeleteFunc(convert(all.Reviews, (*reviewNode).review),
			func(r Review) bool { return r.State == pending }),
		Threads: slices.DeleteFunc(convert(all.ReviewThreads, (*threadNode).thread),
			func(t Thread) bool { return len(t.Comments) == 0 }),
	}, nil
}

func (c *Client) completeThread(ctx context.Context, thread *threadNode) error {
	for thread != nil && thread.Comments.PageInfo.HasNextPage {
		var answer struct{ Node threadNode }
		page := variables{"id": thread.ID, "after": thread.Comments.PageInfo.EndCursor}
		if err := c.graphQL(ctx, threadQuery, page, &answer); err != nil {
			return err
		}
		thread.Comments.add(answer.Node.Comments)
	}
	return nil
}

func (n *reviewNode) review() Review {
	review := Review{Comment: n.comment(), State: n.State, CommitSHA: n.Commit.OID}
	review.CreatedAt = cmp.Or(n.SubmittedAt, review.CreatedAt)
	return review
}

func (n *threadNode) thread() Thread {
	t := Thread{
		NodeID: n.ID, Path: n.Path, Line: n.Line, StartLine: n.StartLine, Side: n.DiffSide,
		Resolved: n.IsResolved, Outdated: n.IsOutdated,
	}
	if t.Outdated || t.Line == 0 {
		t.Line, t.StartLine = n.OriginalLine, n.OriginalStartLine
	}
	if t.StartLine == t.Line {
		t.StartLine = 0
	}
	for _, node := range n.Comments.Nodes {
		if node == nil || node.State == pending {
			continue
		}
		comment := node.comment()
		comment.ReviewID, _ = node.PullRequestReview.FullDatabaseID.Int64() // null stays 0
		t.Comments = append(t.Comments, comment)
		if len(t.Comments) == 1 {
			t.ID, t.Hunk, t.CommitSHA = comment.ID, node.DiffHunk, node.OriginalCommit.OID
		}
	}
	return t
}
