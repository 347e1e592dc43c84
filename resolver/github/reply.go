package github

import (
	"context"
	"time"

	gh "github.com/google/go-github/v66/github"

	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

// GitHub refuses replies that come quickly, and asks for a second between writes.
const (
	replyInterval = time.Second
	replyBurst    = 5
)

// Reply answers in a review thread, unless the bot has already answered there with
// this marker. Let the marker name the comment that is answered, so that a
// person's new reply can get a new answer.
func (c *Client) Reply(ctx context.Context, number int, thread Thread, marker, body string) (Posted, error) {
	find := func() (*Posted, error) { return c.findReply(ctx, thread, marker) }
	reply, err := find()
	if reply == nil && err == nil {
		reply, err = writeOnce(ctx, func() (*Posted, error) {
			return c.createReply(ctx, number, thread, marked(body, marker))
		}, find)
	}
	if err != nil {
		return Posted{}, explain(err, "reply in a thread of "+c.describe(number), "pull-requests: write")
	}
	return *reply, nil
}

func (c *Client) createReply(ctx context.Context, number int, thread Thread, body string) (*Posted, error) {
	select {
	case <-time.After(c.replies.Reserve().Delay()):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var created gh.PullRequestComment
	err := c.post(ctx, &created, map[string]string{"body": body}, "pulls/%d/comments/%d/replies", number, thread.ID)
	return &Posted{ID: created.GetID(), URL: created.GetHTMLURL()}, err
}

// findReply reads the thread afresh: the caller's copy predates any earlier attempt.
func (c *Client) findReply(ctx context.Context, thread Thread, marker string) (*Posted, error) {
	node := &threadNode{ID: thread.NodeID}
	node.Comments.PageInfo.HasNextPage = true
	if err := c.completeThread(ctx, node); err != nil {
		return nil, err
	}
	for _, comment := range node.thread().Comments {
		if markdown.HasMarker(comment.Body, marker) {
			if self, err := c.Identity(ctx); err != nil || self.Is(comment.Author) {
				return &Posted{ID: comment.ID, URL: comment.URL}, err
			}
		}
	}
	return nil, nil
}

// Resolve marks a review thread as resolved.
func (c *Client) Resolve(ctx context.Context, thread Thread) error {
	mutation := `mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { isResolved } } }`
	err := c.graphQL(ctx, mutation, variables{"id": thread.NodeID}, nil)
	return explain(err, "resolve a thread in "+c.FullName(), "contents: write")
}
