// Package review reviews a pull request, and changes nothing.
package review

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/findings"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/job/pull"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/threads"
)

const maxReviewedDiff = 300_000

// Job reviews a pull request.
type Job struct{ pull.Reviewed }

// Forge is what the job reads from GitHub.
type Forge interface {
	pull.ReviewsForge
	Compare(ctx context.Context, base, head string) (github.Comparison, error)
}

// Admit reads the pull request. The error is a trigger.Ignored if there is no call for a run.
func Admit(ctx context.Context, forge Forge, request job.Request) (job.Job, error) {
	reviewed, err := pull.ReadReviewed(ctx, forge, request)
	if err != nil {
		return nil, err
	}
	reviewed.About.Verb = "review"
	j := Job{reviewed}
	if err := j.Admit(); err != nil {
		return nil, err
	}
	if j.unasked() && !request.Resumed && j.nothingIsNew(ctx, forge) {
		return nil, errNothingNew
	}
	return j, nil
}

type reviewFinish struct {
	Summary  string             `json:"summary" jsonschema:"two or three sentences on the whole change"`
	Findings []findings.Finding `json:"findings,omitempty" jsonschema:"what the change gets wrong"`
}

// Validate refuses a review or a finding that says nothing.
func (f reviewFinish) Validate() error {
	if strings.TrimSpace(f.Summary) == "" {
		return errors.New("summary is empty")
	}
	for _, finding := range f.Findings {
		if strings.TrimSpace(finding.Body) == "" {
			return errors.New("a finding's body is empty")
		}
	}
	return nil
}

// Command implements attempt.Arguments.
func (reviewFinish) Command() string { return "" }

// lastReviewed returns the head of the bot's last review, or "".
func (j Job) lastReviewed() string {
	if reviews := j.History.Reviews; len(reviews) > 0 {
		return reviews[len(reviews)-1].CommitSHA
	}
	return ""
}

// Plan implements job.Job.
func (j Job) Plan(ctx context.Context, scope job.Scope) (job.Plan, error) {
	task, err := j.AtHead(ctx, scope)
	if err == nil && j.lastReviewed() == task.Before && j.Asked.Instruction == "" && !j.Request.DryRun {
		return j.Settled(task, record.Reviewed, "nothing has been pushed since the last review, which still stands"), nil
	}
	return job.Plan{Task: task}, err
}

// Brief implements job.Job.
func (j Job) Brief(
	ctx context.Context, scope job.Scope, task record.Task, shared briefing.Facts,
) (attempt.Brief, error) {
	seen, err := seenBefore(ctx, scope.Git, task, j.lastReviewed())
	if err != nil {
		const whole = "The whole pull request was read, since it could not be compared with the last review: %s"
		record.Tellf(scope.Log, whole, record.Plain(err.Error()))
	}
	since, diffBytes := cmp.Or(seen, task.MergeBase), min(maxReviewedDiff, scope.ContextTokens)
	facts, images, err := j.Gather(ctx, scope, task, shared, since, diffBytes)
	if err != nil {
		return attempt.Brief{}, err
	}
	facts.Instruction, facts.ReadOnly = j.Asked.Instruction, true
	if seen != "" {
		facts.Since = j.lastReviewed()
	}
	who := j.Participants(scope.Settings)
	facts.SetDiscussion(j.said(who, briefing.MaxThreads(scope.ContextTokens)), scope.ContextTokens/4, who.Label)
	return attempt.Brief{
		System:   prompts.Render("pull/review-system", nil),
		Request:  event.Message{Text: prompts.Render("pull/review", facts), Images: images},
		Finish:   attempt.NewFinishTool[reviewFinish](nil),
		ReadOnly: true,
	}, nil
}

// said returns the reviews so far and the newest threads, without their hunks.
func (j Job) said(who threads.Participants, maxThreads int) github.Discussion {
	approved, _ := who.AsOf(j.Discussion.Threads, j.About.AskedAt())
	newest := approved[max(len(approved)-maxThreads, 0):]
	for i := range newest {
		newest[i].Hunk = ""
	}
	return github.Discussion{Reviews: slices.Concat(j.History.Reviews, j.Feedback(who)), Threads: newest}
}

// seenBefore returns the files that the review of commit last saw, moved onto
// today's merge base, so that what a merge or a rebase brought in does not count
// as new. It returns "" if the whole pull request is to be read.
func seenBefore(ctx context.Context, repo *git.Repository, task record.Task, last string) (string, error) {
	if last == "" {
		return "", nil
	}
	fetched, err := repo.Fetch(ctx, last)
	if err != nil || fetched[last] == "" {
		return "", err
	}
	base, err := repo.MergeBase(ctx, task.MergeBase, last)
	if err != nil {
		return "", err
	}
	change, err := repo.Compare(ctx, base, last)
	if err != nil {
		return "", err
	}
	moved, conflicts, err := repo.Rebase(ctx, change, task.MergeBase)
	if err != nil || len(conflicts) > 0 || moved.Tree == repo.TreeOf(task.Before) {
		return "", err
	}
	return moved.Tree, nil
}
