package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxLinked     = 5
	maxReferences = 10 // some name nothing, as the #1 of a stack trace may not
	maxSubIssues  = 10
	maxQuoted     = 5 // of attached files, and of permalinks
)

// Linked is what an issue or pull request leads to. Its issues are of this
// repository, as they stood at the request, each with its first hundred comments.
type Linked struct {
	// Parent holds one issue at most.
	Parent, SubIssues, Issues []Issue
	Quoted                    []Quoted
	Images                    []Image
	Unread                    []Unread
}

// Unread names what was not read, by its address or its number, and says why.
type Unread struct{ What, Why string }

// Linked reads, side by side, all that the issue's posts and further ones refer
// to. What it cannot read, it names.
func (c *Client) Linked(ctx context.Context, issue Issue, at time.Time, more ...Post) Linked {
	posts := append(issue.Posts(), more...)
	found := c.linksIn(posts)
	const kind = "links of a kind"
	var linked Linked
	var images []Image
	var files, lines []Quoted
	unread := make([][]Unread, 3)
	var reading sync.WaitGroup
	reading.Go(func() { linked = c.linkedIssues(ctx, issue, found.issues, at) })
	reading.Go(func() { images, unread[0] = c.images(ctx, posts) })
	reading.Go(func() { files, unread[1] = readFirst(ctx, found.files, maxQuoted, kind, c.attachedFile) })
	reading.Go(func() { lines, unread[2] = readFirst(ctx, found.permalinks, maxQuoted, kind, c.permalinkedLines) })
	reading.Wait()
	linked.Images, linked.Quoted = images, slices.Concat(lines, files)
	linked.Unread = append(linked.Unread, slices.Concat(unread...)...)
	for _, address := range found.elsewhere {
		linked.Unread = append(linked.Unread, Unread{address, outOfReach})
	}
	return linked
}

const outOfReach = "only this repository's code, issues, pull requests and job logs are in reach"

func (l permalink) String() string { return l.address }

// readFirst reads the first links side by side, and names the others. A link prints as its address.
func readFirst[L, T any](
	ctx context.Context, all []L, limit int, kind string, read func(context.Context, L) (T, error),
) (found []T, unread []Unread) {
	results, failures := make([]T, len(all)), make([]error, len(all))
	var reading sync.WaitGroup
	for i, link := range all {
		if i < limit {
			reading.Go(func() { results[i], failures[i] = read(ctx, link) })
		} else {
			failures[i] = fmt.Errorf("only the first %d %s are read", limit, kind)
		}
	}
	reading.Wait()
	for i, err := range failures {
		if err != nil {
			unread = append(unread, Unread{fmt.Sprint(all[i]), err.Error()})
		} else {
			found = append(found, results[i])
		}
	}
	return found, unread
}

func (c *Client) linkedIssues(ctx context.Context, issue Issue, references []int, at time.Time) (linked Linked) {
	parent, parts, unread := c.relatives(ctx, issue)
	references = slices.DeleteFunc(references, func(number int) bool {
		return number == issue.Number || slices.Contains(parent, number) || slices.Contains(parts, number)
	})
	asked := slices.Concat(parent, parts[:min(len(parts), maxSubIssues)], references[:min(len(references), maxReferences)])
	read, err := c.issuesAsOf(ctx, asked, at)
	take := func(numbers []int, limit int) (issues []Issue) {
		for _, number := range numbers {
			other, exists := read[number]
			switch name := fmt.Sprint("#", number); {
			case err != nil:
				unread = append(unread, Unread{name, err.Error()})
			case exists && len(issues) < limit:
				issues = append(issues, other)
			case exists || !slices.Contains(asked, number):
				unread = append(unread, Unread{name, "the briefing has no room for more issues"})
			}
		}
		return issues
	}
	linked.Parent, linked.SubIssues = take(parent, 1), take(parts, maxSubIssues)
	linked.Issues = take(references, maxLinked)
	linked.Unread = unread
	return linked
}

const relativesQuery = `query($owner: String!, $name: String!, $number: Int!) {
	repository(owner: $owner, name: $name) { nameWithOwner issue(number: $number) {
		parent { number repository { nameWithOwner } }
		subIssues(first: 100) { nodes { number repository { nameWithOwner } } }
	} }
}`

// relatives gives the numbers of the parent and the sub-issues. One in another
// repository is not named, since that may be private.
func (c *Client) relatives(ctx context.Context, issue Issue) (parent, parts []int, unread []Unread) {
	if issue.IsPullRequest || issue.Number == 0 {
		return nil, nil, nil
	}
	var answer struct {
		NameWithOwner string
		Issue         struct {
			Parent    *issueNode
			SubIssues connection[issueNode]
		}
	}
	err := c.query(ctx, relativesQuery, variables{"number": issue.Number}, &answer)
	if err != nil && !says(err, "doesn't exist on type") { // as on a server that has no sub-issues
		why := explain(err, "read the relatives of "+c.describe(issue.Number), "issues: read").Error()
		unread = append(unread, Unread{"any parent or sub-issue", why})
	}
	here := func(what string, nodes ...*issueNode) (numbers []int) {
		for _, node := range nodes {
			if node != nil && node.Repository.NameWithOwner == answer.NameWithOwner {
				numbers = append(numbers, node.Number)
			} else if node != nil {
				unread = append(unread, Unread{what, outOfReach})
			}
		}
		return numbers
	}
	parent = here("the parent issue", answer.Issue.Parent)
	parts = here("a sub-issue", answer.Issue.SubIssues.Nodes...)
	return parent, parts, slices.Compact(unread)
}

// issuesAsOf reads issues and pull requests in one call, less those that did not exist at the time.
func (c *Client) issuesAsOf(ctx context.Context, numbers []int, at time.Time) (map[int]Issue, error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	var fields strings.Builder
	for _, number := range numbers {
		fmt.Fprintf(&fields, "n%d: issueOrPullRequest(number: %[1]d) { ...either } ", number)
	}
	answer := map[string]*issueNode{}
	err := c.query(ctx, `query($owner: String!, $name: String!, $comments: String, $events: String) {
		repository(owner: $owner, name: $name) { `+fields.String()+` }
	} fragment either on IssueOrPullRequest { `+eitherFields+` }`, nil, &answer)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, explain(err, "read issues of "+c.FullName(), "issues: read")
	}
	issues := map[int]Issue{}
	for _, node := range answer {
		if node != nil && !node.CreatedAt.After(at) {
			issues[node.Number] = node.asOf(at)
		}
	}
	return issues, nil
}

// asOf is for an issue of which only the first pages were read.
func (n *issueNode) asOf(at time.Time) Issue {
	approved, _ := n.issue().AsOf(at, nil)
	if n.TimelineItems.PageInfo.HasNextPage {
		approved.Title = "" // it may have been changed on a page that was not read
	}
	return approved
}

// Posts gives the description and the comments by people. A bot's links and
// badges are noise.
func (i Issue) Posts() []Post {
	posts := []Post{i.Post}
	for _, comment := range i.Comments {
		if !comment.Author.Bot {
			posts = append(posts, comment.Post)
		}
	}
	return posts
}
