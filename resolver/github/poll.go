package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// Poll is how far a conversation has been read.
type Poll struct {
	Since time.Time
	etag  string
}

// PollComments returns comments that were written or edited from poll.Since on,
// without their history, and the poll to go on with. Some may come again. While
// nothing changes there are none, and the call does not count against the rate limit.
func (c *Client) PollComments(ctx context.Context, number int, poll Poll) ([]Comment, Poll, error) {
	since := poll.Since.UTC().Format(time.RFC3339)
	path := fmt.Sprintf("repos/%s/issues/%d/comments?per_page=%d&since=%s", c.FullName(), number, pageSize, since)
	request, err := c.rest.NewRequest(http.MethodGet, path, nil)
	if err != nil {
		return nil, poll, err
	}
	if poll.etag != "" {
		request.Header.Set("If-None-Match", poll.etag)
	}
	var page []*gh.IssueComment
	response, err := c.rest.Do(ctx, request, &page)
	if statusOf(err) == http.StatusNotModified {
		return nil, poll, nil
	}
	if err != nil {
		return nil, poll, explain(err, "read the comments on "+c.describe(number), "issues: read")
	}
	var comments []Comment
	for _, comment := range page {
		author := actorNode{Type: comment.GetUser().GetType(), Login: comment.GetUser().GetLogin()}
		comments = append(comments, Comment{ID: comment.GetID(), Post: Post{
			Author: author.actor(), Body: comment.GetBody(), URL: comment.GetHTMLURL(),
			CreatedAt: comment.GetCreatedAt().Time,
		}})
	}
	// The tag stands for the first page only, so the next poll starts at its end.
	if response.NextPage != 0 && len(comments) > 0 && comments[len(comments)-1].CreatedAt.After(poll.Since) {
		return comments, Poll{Since: comments[len(comments)-1].CreatedAt}, nil
	}
	return comments, Poll{Since: poll.Since, etag: response.Header.Get("ETag")}, nil
}

// CanWriteNow is CanWrite, but asks again about someone who had access earlier in the run.
func (c *Client) CanWriteNow(ctx context.Context, login string) (bool, error) {
	c.writers.CompareAndDelete(strings.ToLower(login), true)
	return c.CanWrite(ctx, login)
}
