// Package address acts on the feedback on a pull request, and answers each thread.
package address

import (
	"context"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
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

// Brief implements job.Job.
func (j Job) Brief(
	ctx context.Context, scope job.Scope, task record.Task, shared briefing.Facts,
) (attempt.Brief, error) {
	who, asked := j.Participants(scope.Settings), threads.Required(task.Threads)
	shown := j.toAnswer(who, asked)
	facts, images, err := j.Gather(ctx, scope, task, shared, task.MergeBase, pull.DiffBytes(scope), pull.Posts(shown)...)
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
	facts.SetDiscussion(shown, scope.ContextTokens, who.Label)
	own := j.OpenFindings(who)
	own.Threads = slices.DeleteFunc(own.Threads, func(thread github.Thread) bool {
		return !slices.Contains(task.Threads, who.Offer(thread))
	})
	facts.SetFindings(own, scope.ContextTokens/4, who.Label)
	offered := map[string]bool{
		"Threads": len(task.Threads) > 0, "Asked": len(asked) > 0, "Own": j.IsOwn(string(scope.Settings.BranchPrefix)),
	}
	return attempt.Brief{
		System:  prompts.Render("pull/address-system", offered),
		Request: event.Message{Text: prompts.Render("pull/address", facts), Images: images},
		Finish:  j.finishTool(scope, task),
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
