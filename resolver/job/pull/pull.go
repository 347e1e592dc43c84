// Package pull holds what the jobs on a pull request share.
package pull

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/git/diff"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// ErrNotOwn turns away what only the bot's own pull requests get.
const ErrNotOwn trigger.Ignored = "the pull request is not the bot's own"

const maxClosedIssues, maxUnshownFiles = 5, 200

// Forge is what these jobs read from GitHub.
type Forge interface {
	job.Issues
	job.Links
	Checks
	PullRequest(ctx context.Context, number int) (github.PullRequest, error)
	HeadAt(ctx context.Context, pull github.PullRequest, at time.Time) (string, error)
}

// Pull is a pull request that a request is about.
type Pull struct {
	github.PullRequest
	Request job.Request
	About   job.Subject
	Forge   Forge
	// Failed, if set, is shown instead of all the checks that fail on the head.
	Failed []github.Job
}

// Read reads the pull request and its conversation.
func Read(ctx context.Context, forge Forge, request job.Request) (Pull, error) {
	p, number := Pull{Request: request, Forge: forge}, request.Trigger.Number
	var reading errgroup.Group
	reading.Go(func() (err error) { p.About, err = job.ReadSubject(ctx, forge, request, number); return err })
	reading.Go(func() (err error) { p.PullRequest, err = forge.PullRequest(ctx, number); return err })
	err := reading.Wait()
	p.About.Foreign = p.Fork || p.IsOtherBots()
	return p, err
}

// Subject implements job.Job.
func (p Pull) Subject() job.Subject { return p.About }

// Admit turns away a request that has been carried out: GitHub sends an event
// for each part of a review, and may send any event twice.
func (p Pull) Admit() error {
	key := p.Request.Trigger.Key
	carriedOut := func(earlier record.Marker) bool { return earlier.Trigger == key && earlier.Delivered }
	switch {
	case p.Closed:
		return trigger.TargetClosed
	case key != "" && slices.ContainsFunc(p.About.Earlier, carriedOut):
		return trigger.Ignored("an earlier run has carried out this request")
	}
	return nil
}

// IsOwn reports whether the bot opened the pull request, from a branch with its prefix.
func (p Pull) IsOwn(prefix string) bool {
	return p.About.Self.Is(p.Author) && !p.Fork && strings.HasPrefix(p.Head, prefix)
}

// IsOtherBots reports whether another bot opened the pull request.
func (p Pull) IsOtherBots() bool { return p.Author.Bot && !p.About.Self.Is(p.Author) }

// Named returns an outcome that names the pull request.
func (p Pull) Named(outcome record.Outcome) record.Outcome {
	outcome.PullRequestURL, outcome.PullRequestNumber = p.URL, p.Number
	return outcome
}

// Settled returns the plan of a request that needs no model.
func (p Pull) Settled(task record.Task, kind record.Kind, reason string) job.Plan {
	outcome := p.Named(record.Outcome{Kind: kind, Reason: reason})
	return job.Plan{Task: task, Outcome: &outcome}
}

// Push puts proven work on top of the head. The outcome is Updated if it got there.
func (p Pull) Push(ctx context.Context, scope job.Scope, work publish.Work, message string) (publish.Pushed, error) {
	pushed, err := scope.Publisher.Push(ctx, work, message)
	if pushed.Commit == "" {
		return pushed, err
	}
	pushed.Message = work.Summary
	// The push may have waited long for GitHub. If the pull request cannot be read, it is taken to be open.
	now, _ := publish.Do(ctx, scope.Publisher.Writer, func(client *github.Client) (github.PullRequest, error) {
		return client.PullRequest(ctx, p.Number)
	})
	if now.Closed && now.HeadSHA != pushed.Commit {
		pushed.Kind, pushed.Closed = record.Stopped, true
		pushed.Reason = fmt.Sprintf("#%d ended before the push arrived, so it does not have the change", p.Number)
		return pushed, nil
	}
	pushed.Kind = record.Updated
	pushed.Outcome = p.Named(pushed.Outcome)
	return pushed, nil
}

// Gather completes the facts of a first message, with what more posts refer to.
// The diff, of at most diffBytes, is from the tree or commit since.
func (p Pull) Gather(
	ctx context.Context, scope job.Scope, task record.Task, shared briefing.Facts, since string, diffBytes int,
	more ...github.Post,
) (briefing.Pull, []llm.Image, error) {
	facts := briefing.Pull{Head: task.Before, MergeBase: task.MergeBase}
	var red failures
	var reading sync.WaitGroup
	reading.Go(func() { red = p.failures(ctx, scope, task) })
	closed, note, unread := p.readClosed(ctx, scope)
	for _, issue := range closed {
		more = append(more, issue.Posts()...)
	}
	var images []llm.Image
	facts.Facts, images = job.WithLinked(ctx, p.Forge, scope, p.About, shared, more...)
	facts.Note = cmp.Or(facts.Note, note)
	facts.SetClosed(closed, scope.ContextTokens)
	options := diff.Options{MaxBytes: diffBytes, Attributes: task.Trusted}
	shown, err := diff.Compare(ctx, scope.Git, since, task.Before, options)
	facts.Diff = shown.Text(maxUnshownFiles)
	reading.Wait()
	for i, log := range red.logs {
		facts.AddJob(red.jobs[i], log)
	}
	facts.NameJobs(red.jobs[len(red.logs):])
	job.NameUnread(scope, &facts.Facts, slices.Concat(unread, red.unread)...)
	return facts, images, err
}

// readClosed reads the issues that the pull request closes, and the last note that a run left on one.
func (p Pull) readClosed(
	ctx context.Context, scope job.Scope,
) (closed []github.Issue, note string, unread []github.Unread) {
	for _, number := range p.closes(scope.Publisher.Names()) {
		issue, err := job.ReadSubject(ctx, p.Forge, p.Request, number)
		if err != nil {
			unread = append(unread, github.Unread{What: fmt.Sprint("#", number), Why: err.Error()})
			continue
		}
		closed, note = append(closed, issue.Issue), cmp.Or(issue.Note(), note)
	}
	return closed, note, unread
}

// DiffBytes is how much of the diff a job that changes the pull request is shown.
func DiffBytes(scope job.Scope) int { return min(diff.DefaultMaxBytes, scope.ContextTokens) / 2 }

// closes also goes by the branch's name, since GitHub links no issue to a pull
// request whose base is not the default branch.
func (p Pull) closes(names publish.Names) []int {
	if number, _, ok := names.IssueOf(p.Head); ok && !p.Fork && len(p.ClosingIssues) == 0 {
		return []int{number}
	}
	return p.ClosingIssues[:min(len(p.ClosingIssues), maxClosedIssues)]
}

// ShownDiff is the diff that GitHub shows, which decides where comments may go.
func ShownDiff(ctx context.Context, scope job.Scope, task record.Task) (diff.Diff, error) {
	return diff.Compare(ctx, scope.Git, task.MergeBase, task.Before, diff.Options{MaxBytes: 1})
}
