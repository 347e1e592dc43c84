// Package address acts on the feedback on a pull request, and answers each thread.
package address

import (
	"context"
	"errors"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/job/pull"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/threads"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// Job addresses a review.
type Job struct{ pull.Reviewed }

// Admit reads the pull request. The error is a trigger.Ignored if there is no call for a run.
func Admit(ctx context.Context, forge pull.ReviewsForge, request job.Request) (job.Job, error) {
	reviewed, err := pull.ReadReviewed(ctx, forge, request)
	if err != nil {
		return nil, err
	}
	if request.Trigger.Cause == trigger.ChangesRequested && !reviewed.About.Self.Is(reviewed.Author) {
		return nil, pull.ErrNotOwn
	}
	return Job{reviewed}, reviewed.Admit()
}

// threadsFinish has no question of its own: one belongs in its thread.
type threadsFinish struct {
	Summary     string           `json:"summary" jsonschema:"what changed and why, or the answer"`
	Title       string           `json:"title,omitempty" jsonschema:"one imperative line"`
	TestCommand string           `json:"test_command,omitempty" jsonschema:"runs your new test; fails without your change"`
	Threads     []threads.Answer `json:"threads,omitempty" jsonschema:"one answer for each thread"`
}

// Command implements attempt.Arguments.
func (f threadsFinish) Command() string { return f.TestCommand }

// Brief implements job.Job.
func (j Job) Brief(
	ctx context.Context, scope job.Scope, task record.Task, shared briefing.Facts,
) (attempt.Brief, error) {
	facts, images, err := j.Gather(ctx, scope, task, shared, task.MergeBase, pull.DiffBytes(scope))
	if err != nil {
		return attempt.Brief{}, err
	}
	facts.Instruction = j.Asked.Instruction
	if task.Updating {
		merge, err := scope.Git.Merge(ctx, task.Parent, task.Merged[0])
		if err != nil {
			return attempt.Brief{}, err
		}
		facts.Conflicts, facts.EarlierFiles = merge.Conflicts, nil
	}
	who := j.Participants(scope.Settings)
	shown := j.toAnswer(who, task.Threads)
	facts.SetDiscussion(shown, scope.ContextTokens, who.Label)
	images = append(images, job.Images(ctx, j.Forge, scope, github.Issue{}, pull.Posts(shown)...)...)
	return attempt.Brief{
		System:  prompts.Render("pull/address-system", len(task.Threads) > 0),
		Request: event.Message{Text: prompts.Render("pull/address", facts), Images: images},
		Finish:  finishTool(scope.Git, task),
	}, nil
}

// toAnswer returns the task's threads, and the reviews that no run has acted on.
func (j Job) toAnswer(who threads.Participants, asks []threads.Ask) (shown github.Discussion) {
	approved, _ := who.AsOf(j.Discussion.Threads, j.About.AskedAt())
	shown.Threads = slices.DeleteFunc(approved, func(thread github.Thread) bool {
		return !slices.ContainsFunc(asks, func(ask threads.Ask) bool { return ask.Thread == thread.ID })
	})
	before := lastRead(j.About.Earlier).Review
	shown.Reviews = slices.DeleteFunc(j.Feedback(who), func(review github.Review) bool {
		return review.ID != j.Request.Trigger.ReviewID && (j.Asked.Threads != nil || review.ID <= before)
	})
	return shown
}

func finishTool(repo *git.Repository, task record.Task) attempt.FinishTool {
	if len(task.Threads) > 0 {
		return attempt.NewFinishTool(func(ctx context.Context, finish threadsFinish, files attempt.ReadFiles) error {
			return accept(ctx, repo, task, finish.Threads, files)
		})
	}
	return attempt.NewFinishTool(func(ctx context.Context, finish attempt.Finish, files attempt.ReadFiles) error {
		if finish.Question != "" || !task.Updating {
			return nil
		}
		return accept(ctx, repo, task, nil, files)
	})
}

// accept sends the model back if its answers or its files will not do.
func accept(
	ctx context.Context, repo *git.Repository, task record.Task, answers []threads.Answer, read attempt.ReadFiles,
) error {
	files, err := read(ctx)
	if err != nil {
		return err
	}
	conflicted, err := unresolved(ctx, repo, task, files.Tree)
	if err != nil {
		return err
	}
	faults := threads.Check(task.Threads, answers, files.Tree != repo.TreeOf(task.Parent))
	if faults == nil && len(conflicted) == 0 {
		return nil
	}
	facts := map[string]any{"Threads": faults, "Unresolved": conflicted, "HeldBack": files.Omitted}
	return errors.New(prompts.Render("pull/faults", facts))
}
