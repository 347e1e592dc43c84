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

	// OwnReviews are the summaries of the bot's reviews, and Findings its open threads.
	OwnReviews []Comment
	Findings   []Thread

	// Jobs fail on the head, and so do MoreJobs, which are only named. Workflow is the one to repair.
	Workflow string
	Jobs     []Job
	MoreJobs []string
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
	ID        int64
	Name, Log string
	Steps     []string
}

// MaxThreads is how many threads one run can take on, with room for each to be
// read and answered.
func MaxThreads(contextTokens int) int { return min(max(contextTokens/600, 10), 250) }

// SetClosed adds the issues that the pull request closes.
func (p *Pull) SetClosed(issues []github.Issue, contextTokens int) {
	for _, issue := range issues {
		p.Closes = append(p.Closes, Fit(issue, min(maxIssueBytes, contextTokens)/3/len(issues)))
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

// SetFindings is SetDiscussion for the bot's own reviews and threads.
func (p *Pull) SetFindings(own github.Discussion, budget int, author func(github.Post) string) {
	var shown Pull
	shown.SetDiscussion(own, budget, author)
	p.OwnReviews, p.Findings = shown.Reviews, shown.Threads
}

// AddJob adds a failed job with the part of its log that is shown. Another service's check has its summary instead.
func (p *Pull) AddJob(job github.Job, log string) {
	shown := Job{ID: job.ID, Name: line(job.Name), Log: Clean(log)}
	for _, step := range job.FailedSteps {
		shown.Steps = append(shown.Steps, line(step))
	}
	p.Jobs = append(p.Jobs, shown)
}

// NameJobs adds failed jobs for whose logs there is no room.
func (p *Pull) NameJobs(jobs []github.Job) {
	for _, job := range jobs {
		p.MoreJobs = append(p.MoreJobs, JobName(job))
	}
	p.MoreJobs = text.Abridge(p.MoreJobs, maxPaths)
}

// JobName has the id by which the model can ask for the job's log.
func JobName(job github.Job) string {
	if job.ID == 0 {
		return line(job.Name)
	}
	return fmt.Sprintf("%s (job %d)", line(job.Name), job.ID)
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
