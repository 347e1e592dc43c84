package briefing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

const (
	maxThreadBytes = 400_000
	// hunkContext is how many lines of a hunk are kept above those of its thread.
	// In a new file, GitHub's hunk begins at the first line.
	hunkContext = 30
)

// Pull is what the first message about a pull request is made from.
type Pull struct {
	Facts
	Head, MergeBase string
	// Diff is from Since, the head of an earlier review, if that is set.
	Diff, Since string
	Conflicts   []string
	Reviews     []Comment
	Threads     []Thread

	// Workflow has failed in Jobs, and in MoreJobs that are not shown.
	Workflow string
	Jobs     []Job
	MoreJobs int
}

// Thread is a review thread as its readers see it.
type Thread struct {
	ID                int64
	Path, Lines, Hunk string
	Outdated, Deleted bool
	Comments          []Comment
}

// Job is a failed job, with the part of its log that tells why.
type Job struct {
	Name, Log string
	Steps     []string
}

// MaxThreads is how many threads one run can take on, with room for each to be
// read and answered.
func MaxThreads(contextTokens int) int { return min(max(contextTokens/600, 10), 250) }

// SetClosed adds the issues that the pull request closes.
func (p *Pull) SetClosed(issues []github.Issue, contextTokens int) {
	for _, issue := range issues {
		p.Closes = append(p.Closes, fit(issue, min(maxIssueBytes, contextTokens)/3/len(issues)))
		p.Linked = slices.DeleteFunc(p.Linked, func(linked Issue) bool { return linked.Number == issue.Number })
	}
}

// SetDiscussion fits reviews and threads into a budget of bytes, by shortening
// the longest texts. author labels who wrote a post.
func (p *Pull) SetDiscussion(discussion github.Discussion, budget int, author func(github.Post) string) {
	comments := func(posts ...github.Comment) (shown []Comment) {
		for _, post := range posts {
			if body := strings.TrimSpace(markdown.Visible(post.Body)); body != "" {
				shown = append(shown, Comment{author(post.Post), body})
			}
		}
		return shown
	}
	for _, review := range discussion.Reviews {
		p.Reviews = append(p.Reviews, comments(review.Comment)...)
	}
	for _, thread := range discussion.Threads {
		p.Threads = append(p.Threads, Thread{
			ID: thread.ID, Path: thread.Path, Lines: lineRange(thread), Hunk: endOfHunk(thread),
			Outdated: thread.Outdated, Deleted: thread.Side == "LEFT", Comments: comments(thread.Comments...),
		})
	}
	p.shorten(min(budget, maxThreadBytes))
}

func (p *Pull) shorten(budget int) {
	var places []*string
	add := func(comments []Comment) {
		for i := range comments {
			places = append(places, &comments[i].Body)
		}
	}
	add(p.Reviews)
	for i := range p.Threads {
		places = append(places, &p.Threads[i].Hunk)
		add(p.Threads[i].Comments)
	}
	texts := make([]string, len(places))
	for i, place := range places {
		texts[i] = *place
	}
	for i, fitted := range text.Share(texts, budget, shortestComment/2) {
		*places[i] = fitted
	}
}

func lineRange(thread github.Thread) string {
	switch {
	case thread.Line == 0:
		return ""
	case thread.StartLine == 0:
		return fmt.Sprint(thread.Line)
	}
	return fmt.Sprintf("%d-%d", thread.StartLine, thread.Line)
}

// endOfHunk keeps the end, where the thread's lines are.
func endOfHunk(thread github.Thread) string {
	lines, kept := strings.Split(thread.Hunk, "\n"), hunkContext
	if thread.StartLine > 0 {
		kept += 2 * max(thread.Line-thread.StartLine, 0) // deleted lines may lie between
	}
	if cut := len(lines) - kept; cut > 1 {
		lines = slices.Replace(lines, 0, cut, fmt.Sprintf("[%d lines are left out]", cut))
	}
	return strings.Join(lines, "\n")
}
