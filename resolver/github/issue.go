package github

import (
	"context"
	"net/http"
	"slices"
	"time"
)

// Issue is an issue, or the conversation of a pull request.
type Issue struct {
	Post
	Number        int
	Title         string
	IsPullRequest bool
	Closed        bool
	Comments      []Comment // all of them, oldest first
	Renames       []Rename
}

// Rename is a change of title.
type Rename struct {
	From string
	By   Actor
	At   time.Time
}

const (
	renameFields = `timelineItems(first: 100, after: $events, itemTypes: [RENAMED_TITLE_EVENT]) { ` + pageInfoFields + `
		nodes { ... on RenamedTitleEvent { createdAt actor ` + actorFields + ` previousTitle } } }`
	issueFields = `number title closed ` + postFields + ` ` + renameFields + `
		comments(first: 100, after: $comments) { ` + pageInfoFields + ` nodes { ` + commentFields + ` } }`
	eitherFields = `__typename ... on Issue { ` + issueFields + ` } ... on PullRequest { ` + issueFields + ` }`
	issueQuery   = `query($owner: String!, $name: String!, $number: Int!, $comments: String, $events: String) {
		repository(owner: $owner, name: $name) { issueOrPullRequest(number: $number) {
			` + eitherFields + `
		} }
	}`
)

type issueNode struct {
	postNode
	Type          string `json:"__typename"`
	Number        int
	Title         string
	Closed        bool
	Repository    repositoryNode
	Comments      connection[commentNode]
	TimelineItems connection[eventNode]
}

type eventNode struct {
	CreatedAt     time.Time
	Actor         *actorNode
	PreviousTitle string
}

// Issue reads an issue or pull request as it stands now, with all its comments
// and its history, in one call for each hundred comments.
func (c *Client) Issue(ctx context.Context, number int) (Issue, error) {
	var comments connection[commentNode]
	var events connection[eventNode]
	for {
		var answer struct{ IssueOrPullRequest *issueNode }
		err := c.query(ctx, issueQuery, variables{
			"number": number, "comments": comments.PageInfo.EndCursor, "events": events.PageInfo.EndCursor,
		}, &answer)
		node := answer.IssueOrPullRequest
		err = present(node, err)
		if err != nil {
			return Issue{}, explain(err, "read "+c.describe(number), "issues: read")
		}
		comments.add(node.Comments)
		events.add(node.TimelineItems)
		if !comments.PageInfo.HasNextPage && !events.PageInfo.HasNextPage {
			node.Comments, node.TimelineItems = comments, events
			issue := node.issue()
			c.conversations.Store(number, slices.Clone(issue.Comments))
			return issue, nil
		}
	}
}

// present turns a null where something was asked for into a 404.
func present[T any](node *T, err error) error {
	if err == nil && node == nil {
		return &Error{Status: http.StatusNotFound, Message: "Not Found"}
	}
	return err
}

func (n *issueNode) issue() Issue {
	return Issue{
		Post: n.post(), Number: n.Number, Title: n.Title, IsPullRequest: n.Type == "PullRequest", Closed: n.Closed,
		Comments: convert(n.Comments, (*commentNode).comment),
		Renames: convert(n.TimelineItems, func(e *eventNode) Rename {
			return Rename{From: e.PreviousTitle, By: e.Actor.actor(), At: e.CreatedAt}
		}),
	}
}
