// Package briefing chooses what the model is told at the start, within a budget.
package briefing

import (
	"fmt"
	"slices"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

const (
	maxIssueBytes   = 120_000
	shortestComment = 400
	maxPaths        = 50
)

// Facts are what the first message is made from.
type Facts struct {
	Repository string
	Issue      Issue
	// Closes are the issues that a pull request closes, and Linked others that are referred to.
	Closes, Linked []Issue
	// Parent holds the issue of which this one is a part, if there is one.
	Parent, SubIssues []Issue
	Quoted            []github.Quoted
	Unread            []Unread
	// Sender gave Instruction with the command.
	Sender, Instruction string
	// Note and EarlierFiles tell of the work that this run continues.
	Note         string
	EarlierFiles []string

	Commands recipe.Recipe
	Secrets  []string
	Template string
	// ReadOnly is set if the work is not a change.
	ReadOnly bool
}

// Issue is an issue as its readers see it.
type Issue struct {
	Number                int
	Title, Author, Body   string
	Comments              []Comment
	IsPullRequest, Closed bool
}

// Tag names the element that holds the issue in a prompt.
func (i Issue) Tag() string {
	if i.IsPullRequest {
		return "pull_request"
	}
	return "issue"
}

// Comment is one comment, or without an author, a note of those that are left out.
type Comment struct{ Author, Body string }

// SetIssues fits an issue, and those that it links to, into about a quarter of a
// model's context.
func (f *Facts) SetIssues(issue github.Issue, linked []github.Issue, contextTokens int) {
	budget := min(maxIssueBytes, contextTokens)
	f.Issue = Fit(issue, budget*3/4)
	for _, other := range linked {
		f.Linked = append(f.Linked, Fit(other, budget/4/len(linked)))
	}
}

// Fit shortens the longest comments, and then drops those in the middle.
func Fit(issue github.Issue, budget int) Issue {
	fitted := Issue{
		Number: issue.Number, IsPullRequest: issue.IsPullRequest, Closed: issue.Closed,
		Title: markdown.VisiblePlain(issue.Title), Author: issue.Author.Login,
	}
	comments := slices.DeleteFunc(slices.Clone(issue.Comments), func(comment github.Comment) bool {
		return comment.Hidden
	})
	bodies, size := make([]string, len(comments)), 0
	for i, comment := range comments {
		bodies[i] = markdown.Visible(comment.Body)
		size += len(bodies[i])
	}
	fitted.Body = text.Middle(markdown.Visible(issue.Body), max(budget/2, budget-size))
	budget -= len(fitted.Body)

	room, dropped := max(budget/shortestComment, 2), 0
	if size > budget && len(comments) > room {
		dropped = len(comments) - room
		comments = slices.Delete(comments, room/3, room/3+dropped)
		bodies = slices.Delete(bodies, room/3, room/3+dropped)
	}
	for i, body := range text.Share(bodies, budget, shortestComment) {
		if dropped > 0 && i == room/3 {
			note := fmt.Sprintf("%d comments are left out here for length", dropped)
			fitted.Comments = append(fitted.Comments, Comment{Body: note})
		}
		fitted.Comments = append(fitted.Comments, Comment{comments[i].Author.Login, body})
	}
	return fitted
}

// Paths lists the first files of a change.
func Paths(change git.Change) []string {
	var paths []string
	for _, file := range change.Files {
		paths = append(paths, file.Path)
	}
	return text.Abridge(paths, maxPaths)
}
