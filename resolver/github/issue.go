package github

import (
	"context"
	"net/http"
	"strings"
	"time"
)

// Issue is an issue, or the conversation of a pull request.
type Issue struct {
	Post
	Number        int
	Title         string
	IsPullRequest bool
	Closed        bool
	Locked        bool
	Labels        []string
	Comments      []Comment // all of them, oldest first
	Labelings     []Labeling
	Renames       []Rename
}

// Labeling is the adding of a label.
type Labeling struct {
	Label string
	By    Actor
	At    time.Time
}

// Rename is a change of title.
type Rename struct {
	From string
	By   Actor
	At   time.Time
}

// LastLabeling tells who last added a label, in any letter case, and when.
func (i Issue) LastLabeling(label string) (last Labeling, ok bool) {
	for _, labeling := range i.Labelings {
		if strings.EqualFold(labeling.Label, label) {
			last, ok = labeling, true
		}
	}
	return last, ok
}

const (
	issueFields = `number title closed locked ` + postFields + `
		labels(first: 100) { nodes { name } }
		comments(first: 100, after: $comments) { ` + pageInfoFields + ` nodes { ` + commentFields + ` } }
		timelineItems(first: 100, after: $events, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT]) { ` + pageInfoFields + ` nodes {
			__typename
			... on LabeledEvent { createdAt actor ` + actorFields + ` label { name } }
			... on RenamedTitleEvent { createdAt actor ` + actorFields + ` previousTitle }
		} }`
	eitherFields = `__typename ... on Issue { ` + issueFields + ` } ... on PullRequest { ` + issueFields + ` }`
	issueQuery   = `query($owner: String!, $name: String!, $number: Int!, $comments: String, $events: String) {
		repository(owner: $owner, name: $name) { issueOrPullRequest(number: $number) {
			` + eitherFields + `
		} }
	}`
)

type issueNode struct {
	postNode
	Type           string `json:"__typename"`
	Number         int
	Title          string
	Closed, Locked bool
	Labels         connection[labelNode]
	Comments       connection[commentNode]
	TimelineItems  connection[eventNode]
}

type labelNode struct{ Name string }

type eventNode struct {
	Type          string `json:"__typename"`
	CreatedAt     time.Time
	Actor         *actorNode
	Label         labelNode
	PreviousTitle string
}

// Issue reads an issue or pull request as it stands now, with all its comments
// and its history, in one call for each hundred comments.
func (c *Client) Issue(ctx context.Context, number int) (Issue, error) {
	var comments connection[commentNode]
	var events connection[eventNode]
	for {
		var answer struct{ IssueOrPullRequest *issueNode }
		err := c.query(ctx, issueQuery, variables{"number": number, "comments": comments.PageInfo.EndCursor, "events": events.PageInfo.EndCursor}, &answer)
		node := answer.IssueOrPullRequest
		if err = present(node, err); err != nil {
			return Issue{}, explain(err, "read "+c.describe(number), "issues: read")
		}
		comments.add(node.Comments)
		events.add(node.TimelineItems)
		if !comments.PageInfo.HasNextPage && !events.PageInfo.HasNextPage {
			node.Comments, node.TimelineItems = comments, events
			return node.issue(), nil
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
	issue := Issue{
		Post: n.post(), Number: n.Number, Title: n.Title, IsPullRequest: n.Type == "PullRequest", Closed: n.Closed, Locked: n.Locked,
		Labels:   convert(n.Labels, func(l *labelNode) string { return l.Name }),
		Comments: convert(n.Comments, (*commentNode).comment),
	}
	for _, event := range n.TimelineItems.Nodes {
		switch {
		case event == nil:
		case event.Type == "LabeledEvent":
			issue.Labelings = append(issue.Labelings, Labeling{Label: event.Label.Name, By: event.Actor.actor(), At: event.CreatedAt})
		case event.Type == "RenamedTitleEvent":
			issue.Renames = append(issue.Renames, Rename{From: event.PreviousTitle, By: event.Actor.actor(), At: event.CreatedAt})
		}
	}
	return issue
}
