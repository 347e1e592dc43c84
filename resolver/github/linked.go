package github

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

const (
	maxLinked     = 5
	maxReferences = 10 // some name nothing, as the #1 of a stack trace may not
)

// LinkedIssues reads, in one call, the first five issues and pull requests of this
// repository that the visible text of issue refers to. They come as they stood at
// the time, each with its first hundred comments.
func (c *Client) LinkedIssues(ctx context.Context, issue Issue, at time.Time) ([]Issue, error) {
	numbers := c.references(issue)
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
		return nil, explain(err, "read the issues linked from "+c.describe(issue.Number), "issues: read")
	}
	var linked []Issue
	for _, number := range numbers {
		node := answer[fmt.Sprint("n", number)]
		if node != nil && !node.CreatedAt.After(at) && len(linked) < maxLinked {
			approved, _ := node.issue().AsOf(at, nil)
			if node.TimelineItems.PageInfo.HasNextPage {
				approved.Title = "" // it may have been changed on a page that was not read
			}
			linked = append(linked, approved)
		}
	}
	return linked, nil
}

func (c *Client) references(issue Issue) []int {
	pattern := regexp.MustCompile(`(?i)(?:^|[^\w/&.-])(?:#|gh-|` + regexp.QuoteMeta(c.FullName()) + `#|` +
		regexp.QuoteMeta(c.URL()) + `/(?:issues|pull)/)(\d{1,9})\b`)
	var numbers []int
	for _, post := range issue.posts() {
		if !pattern.MatchString(post.Body) {
			continue
		}
		for _, m := range pattern.FindAllStringSubmatch(markdown.WithoutCode(markdown.Visible(post.Body)), -1) {
			number, _ := strconv.Atoi(m[1])
			if number > 0 && number != issue.Number &&
				len(numbers) < maxReferences && !slices.Contains(numbers, number) {
				numbers = append(numbers, number)
			}
		}
	}
	return numbers
}

// posts gives the description and the comments by people. A bot's links and
// badges are noise.
func (i Issue) posts() []Post {
	posts := []Post{i.Post}
	for _, comment := range i.Comments {
		if !comment.Author.Bot {
			posts = append(posts, comment.Post)
		}
	}
	return posts
}
