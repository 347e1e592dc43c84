package github

import (
	"context"

	gh "github.com/google/go-github/v66/github"
)

// PullEdit is a new title, a new description, or both. What is left empty stays.
type PullEdit struct {
	Title string
	// Body gives the description from the one that is there.
	Body func(current Post) string
}

// EditPullRequest reads the description anew, so that nobody's latest words are lost.
func (c *Client) EditPullRequest(ctx context.Context, number int, edit PullEdit) error {
	var fields gh.PullRequest
	if edit.Title != "" {
		fields.Title = &edit.Title
	}
	if edit.Body != nil {
		current, err := c.Issue(ctx, number)
		if err != nil {
			return err
		}
		fields.Body = new(fit(edit.Body(current.Post)))
	}
	_, _, err := c.rest.PullRequests.Edit(ctx, c.owner, c.name, number, &fields)
	return explain(err, "update "+c.describe(number), "pull-requests: write")
}
