package address

import (
	"context"
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/threads"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// Plan implements job.Job.
func (j Job) Plan(ctx context.Context, scope job.Scope) (job.Plan, error) {
	task, err := j.AtHead(ctx, scope)
	if err != nil {
		return job.Plan{}, err
	}
	if !j.Fork {
		if j.Head != j.Request.Trigger.DefaultBranch {
			task.Target.Name = j.Head
		}
		if task, err = job.WithUnfinished(ctx, scope, task); err != nil {
			return job.Plan{}, err
		}
	}
	task, notices := j.withFeedback(task, scope.Settings, briefing.MaxThreads(scope.ContextTokens))
	record.Tell(scope.Log, notices...)
	if task, err = withMerge(ctx, scope, task); err != nil {
		return job.Plan{}, err
	}
	if j.isAnswered(task) && (j.Asked.Threads != nil || !j.hasOwnWork(ctx, scope, task)) {
		return j.Settled(task, record.Answered, "all the feedback has been answered"), nil
	}
	task, err = scope.Publisher.Preflight(ctx, task)
	if err == nil && task.Updating { // a merge cannot be offered instead
		err = scope.Publisher.RequireTarget(task, j.mergeSubject())
	}
	return job.Plan{Task: task}, err
}

// withFeedback fixes the threads that the run answers, and how far it has read.
func (j Job) withFeedback(task record.Task, settings config.Config, maxThreads int) (record.Task, []record.Notice) {
	who := j.Participants(settings)
	approved, leftOut := who.AsOf(j.Discussion.Threads, j.About.AskedAt())
	notices := job.LeftOut(leftOut)
	asks := who.Open(approved, j.Asked.Threads)
	if more := len(asks) - maxThreads; more > 0 {
		const tooMany = "%d more threads are open than one run takes on. Comment %s for those."
		notices = append(notices, record.Noticef(tooMany, more, record.Code(settings.Command)))
	}
	task.Threads = asks[:min(len(asks), maxThreads)]
	for _, finding := range j.OpenFindings(who).Threads {
		isAsked := slices.ContainsFunc(asks, func(ask threads.Ask) bool { return ask.Thread == finding.ID })
		if !isAsked && len(task.Threads) < maxThreads {
			task.Threads = append(task.Threads, who.Offer(finding))
		}
	}
	if j.Asked.Threads != nil {
		return task, notices
	}
	for _, review := range j.Feedback(who) {
		task.Read.Review = max(task.Read.Review, review.ID)
	}
	for _, comment := range j.About.Issue.Comments {
		task.Read.Comment = max(task.Read.Comment, comment.ID)
	}
	return task, notices
}

// lastRead returns how far the runs that delivered have read.
func lastRead(markers []record.Marker) (last record.LastRead) {
	for _, marker := range markers {
		last.Review = max(last.Review, marker.Read.Review)
		last.Comment = max(last.Comment, marker.Read.Comment)
	}
	return last
}

// isAnswered says whether no thread is open, and no person has said more than
// the bare command since the feedback was last acted on.
func (j Job) isAnswered(task record.Task) bool {
	if asked := threads.Required(task.Threads); len(asked) > 0 || j.Asked.Threads != nil {
		return len(asked) == 0
	}
	last := lastRead(j.About.Earlier)
	actedOn := slices.ContainsFunc(j.About.Earlier, func(marker record.Marker) bool {
		return marker.Kind == trigger.Fix && marker.Delivered
	})
	commented := slices.ContainsFunc(j.About.Issue.Comments, func(comment github.Comment) bool {
		return comment.ID > last.Comment && comment.ID != j.Request.Trigger.CommentID && !comment.Author.Bot
	})
	said := commented || j.Asked.Instruction != "" || task.Read.Review > last.Review
	return actedOn && !said && task.Start == task.Parent
}

// hasOwnWork says whether a bare command has something to mend that nobody has
// spoken of: a finding of the bot's that has had no answer, or a failing check.
func (j Job) hasOwnWork(ctx context.Context, scope job.Scope, task record.Task) bool {
	open := j.OpenFindings(j.Participants(scope.Settings)).Threads
	unanswered := func(finding github.Thread) bool { return len(finding.Comments) == 1 }
	return slices.ContainsFunc(open, unanswered) || j.IsRed(ctx, task)
}
