package github

import (
	"context"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v66/github"

	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

// Posted names a comment, reply or review that the bot wrote.
type Posted struct {
	ID  int64
	URL string
}

type commentKey struct {
	number int
	marker string
}

// PutComment makes body the text of the bot's one comment with this marker on an
// issue or pull request, creating it if need be. The marker is an HTML comment
// that begins with markdown.MarkerPrefix, or the start of one in body; it is
// appended if body lacks it. The first call for a marker looks through the
// comments, unless Issue has, and later ones are a single edit. A body that is too long is
// shortened, here as in every write.
func (c *Client) PutComment(ctx context.Context, number int, marker, body string) (Posted, error) {
	comment, err := c.putComment(ctx, commentKey{number, marker}, &gh.IssueComment{Body: new(marked(body, marker))})
	if err != nil {
		return Posted{}, explain(err, "comment on "+c.describe(number), "issues: write")
	}
	c.comments.Store(commentKey{number, marker}, comment)
	return Posted{ID: comment.GetID(), URL: comment.GetHTMLURL()}, nil
}

// OwnComment returns the text of the bot's comment with this marker, or "" if there is none.
func (c *Client) OwnComment(ctx context.Context, number int, marker string) (string, error) {
	comment, err := c.findComment(ctx, commentKey{number, marker})
	return comment.GetBody(), explain(err, "read the comments on "+c.describe(number), "issues: read")
}

func (c *Client) putComment(ctx context.Context, key commentKey, text *gh.IssueComment) (*gh.IssueComment, error) {
	find := func() (*gh.IssueComment, error) { return c.findComment(ctx, key) }
	remembered, _ := c.comments.Load(key)
	existing, ok := remembered.(*gh.IssueComment)
	if !ok && !c.sawNone(key) {
		var err error
		existing, err = find()
		if err != nil {
			return nil, err
		}
	}
	if existing != nil {
		edited, _, err := c.rest.Issues.EditComment(ctx, c.owner, c.name, existing.GetID(), text)
		if statusOf(err) != http.StatusNotFound { // else someone deleted it
			return edited, err
		}
	}
	c.comments.Delete(key)
	c.conversations.Delete(key.number) // even a write that fails may add a comment
	return writeOnce(ctx, func() (*gh.IssueComment, error) {
		created, _, err := c.rest.Issues.CreateComment(ctx, c.owner, c.name, key.number, text)
		return created, err
	}, find)
}

// sawNone reports that Issue has read all the comments, and none had the marker.
func (c *Client) sawNone(key commentKey) bool {
	comments, read := c.conversations.Load(key.number)
	hasMarker := func(comment Comment) bool { return markdown.HasMarker(comment.Body, key.marker) }
	return read && !slices.ContainsFunc(comments.([]Comment), hasMarker)
}

func (c *Client) findComment(ctx context.Context, key commentKey) (*gh.IssueComment, error) {
	comments, err := allPages(func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		options := &gh.IssueListCommentsOptions{ListOptions: page}
		return c.rest.Issues.ListComments(ctx, c.owner, c.name, key.number, options)
	})
	if err != nil {
		return nil, err
	}
	return lastOwn(ctx, c, comments, key.marker)
}

type authored interface {
	GetUser() *gh.User
	GetBody() string
}

// lastOwn finds the bot's newest post with the marker. Anyone can copy a marker,
// so the author counts too.
func lastOwn[T authored](ctx context.Context, c *Client, posts []T, marker string) (none T, err error) {
	for _, post := range slices.Backward(posts) {
		if !markdown.HasMarker(post.GetBody(), marker) {
			continue
		}
		self, err := c.Identity(ctx)
		if err != nil {
			return none, err
		}
		if self.Is(Actor{Login: post.GetUser().GetLogin()}) {
			return post, nil
		}
	}
	return none, nil
}

// marked gives body with the marker in it, within GitHub's size limit.
func marked(body, marker string) string {
	if !markdown.HasMarker(body, marker) {
		body += "\n\n" + marker
	}
	return fit(body)
}

// maxBodyBytes is safe for every kind of post, whether GitHub counts bytes or characters.
const maxBodyBytes = 65536

// fit shortens a body that GitHub would refuse, and keeps the bot's markers.
func fit(body string) string {
	if len(body) <= maxBodyBytes {
		return body
	}
	var text, markers strings.Builder
	for {
		before, after, found := strings.Cut(body, markdown.MarkerPrefix)
		text.WriteString(before)
		if !found {
			return markdown.Shorten(text.String(), maxBodyBytes-markers.Len()) + markers.String()
		}
		var content string
		content, body, _ = strings.Cut(after, "-->")
		markers.WriteString("\n\n" + markdown.MarkerPrefix + content + "-->")
	}
}
