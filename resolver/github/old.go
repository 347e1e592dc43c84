package github

import (
	"context"
	"time"
)

// LinkedIssues is the issues of Linked.
func (c *Client) LinkedIssues(ctx context.Context, issue Issue, at time.Time) ([]Issue, error) {
	return c.linkedIssues(ctx, issue, c.linksIn(issue.Posts()).issues, at).Issues, nil
}

// Images is the images of Linked.
func (c *Client) Images(ctx context.Context, issue Issue, more ...Post) (images []Image, skipped []string) {
	images, unread := c.images(ctx, append(issue.Posts(), more...))
	for _, each := range unread {
		skipped = append(skipped, each.What+": "+each.Why)
	}
	return images, skipped
}
