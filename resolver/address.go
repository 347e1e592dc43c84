package resolver

import (
	"context"
	"errors"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/threads"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// addressJob acts on the feedback on a pull request, and answers each thread.
type addressJob struct {
	discussedJob
	// merge is that of the base into the head, if the task is Updating.
	merge checkout.Merge
}

// threadsFinish has no question of its own: one belongs in its thread.
type threadsFinish struct {
	Summary     string           `json:"summary"`
	Title       string           `json:"title,omitempty"`
	TestCommand string           `json:"test_command,omitempty"`
	Threads     []threads.Answer `json:"threads,omitempty"`
}

func (f threadsFinish) command() string { return f.TestCommand }

func (*addressJob) pushes() bool { return true }

func (j *addressJob) admit(ctx context.Context, r *run) error {
	if r.Trigger.Cause == trigger.ChangesRequested && !r.identity.Is(j.pull.Author) {
		return errNotOwnPull
	}
	return j.discussedJob.admit(ctx, r)
}

func (j *addressJob) plan(ctx context.Context, r *run, heads map[string]string) error {
	if err := j.planHead(ctx, r, heads); err != nil {
		return err
	}
	task := &r.task
	if !j.pull.Fork && j.pull.Head != r.Trigger.DefaultBranch {
		task.Target.Name = j.pull.Head
	}
	if !j.pull.Fork {
		if err := r.planAside(ctx, heads, j.pull.Number); err != nil {
			return err
		}
	}
	j.planFeedback(r)
	if j.scope.Threads == nil && r.Trigger.Cause != trigger.ChangesRequested {
		if err := j.planUpdate(ctx, r, heads[checkout.BranchRef(task.Base)]); err != nil {
			return err
		}
	}
	if len(task.Threads) == 0 && (j.scope.Threads != nil || task.Start == task.Parent && j.nothingNew(r)) {
		r.marker.Heard = task.Heard
		return settled(j.onPull(Outcome{Kind: report.Answered, Reason: "all the feedback has been answered"}))
	}
	return nil
}

// planFeedback fixes the threads that the run answers, and how far it has read.
func (j *addressJob) planFeedback(r *run) {
	approved, leftOut := j.voices(r).AsOf(j.discussion.Threads, r.askedAt())
	r.noticeLeftOut(leftOut)
	asks := j.voices(r).Open(approved, j.scope.Threads)
	if limit := briefing.MaxThreads(r.contextTokens()); len(asks) > limit {
		r.notice("%d more threads are open than one run takes on. Comment %s for those.", len(asks)-limit, code(r.config.Command))
		asks = asks[:limit]
	}
	if r.task.Threads = asks; j.scope.Threads != nil {
		return
	}
	for _, review := range j.heardReviews(r) {
		r.task.Heard.Review = max(r.task.Heard.Review, review.ID)
	}
	for _, comment := range r.issue.Comments {
		r.task.Heard.Comment = max(r.task.Heard.Comment, comment.ID)
	}
}

// heard returns how far the runs that delivered have read.
func heard(markers []report.Marker) (far report.Heard) {
	for _, marker := range markers {
		far.Review, far.Comment = max(far.Review, marker.Heard.Review), max(far.Comment, marker.Heard.Comment)
	}
	return far
}

// nothingNew says whether feedback has been acted on before, and no person has
// said more since than the bare command.
func (j *addressJob) nothingNew(r *run) bool {
	far := heard(r.markers)
	actedOn := slices.ContainsFunc(r.markers, func(marker report.Marker) bool { return marker.Kind == trigger.Fix && marker.Delivered })
	spoken := slices.ContainsFunc(r.issue.Comments, func(comment github.Comment) bool {
		return comment.ID > far.Comment && comment.ID != r.Trigger.CommentID && !comment.Author.Bot
	})
	return actedOn && !spoken && j.scope.Instruction == "" && r.task.Heard.Review <= far.Review
}

func (j *addressJob) resume(ctx context.Context, r *run) (err error) {
	if err = r.refetch(ctx); err == nil && r.task.Updating {
		j.merge, err = r.git.Merge(ctx, r.task.Parent, r.task.Merged[0])
	}
	return err
}

func (*addressJob) instructions(r *run) string {
	return prompts.Render("pull/address-system", len(r.task.Threads) > 0)
}

func (j *addressJob) finishTool(r *run) tool.Tool {
	if len(r.task.Threads) > 0 {
		return newFinishTool(func(ctx context.Context, finish threadsFinish) error { return j.accept(ctx, r, finish.Threads) })
	}
	return newFinishTool(func(ctx context.Context, finish fixFinish) error {
		if finish.Question != "" {
			return nil
		}
		return j.accept(ctx, r, nil)
	})
}

// accept sends the model back if its answers or its files will not do.
func (j *addressJob) accept(ctx context.Context, r *run, answers []threads.Answer) error {
	if len(r.task.Threads) == 0 && !r.task.Updating {
		return nil
	}
	change, heldBack, err := r.export(ctx)
	if err != nil {
		return err
	}
	unresolved, err := j.unresolved(r, change.Tree)
	faults := threads.Check(r.task.Threads, answers, change.Tree != r.tree(r.task.Parent))
	if err != nil || faults == nil && len(unresolved) == 0 {
		return err
	}
	return errors.New(prompts.Render("pull/faults", map[string]any{"Threads": faults, "Unresolved": unresolved, "HeldBack": heldBack}))
}

func (j *addressJob) brief(ctx context.Context, r *run) (event.Message, error) {
	facts, images, err := j.briefing(ctx, r, r.task.MergeBase, min(checkout.DefaultDiffBytes, r.contextTokens())/2)
	if err != nil {
		return event.Message{}, err
	}
	if facts.Instruction = j.scope.Instruction; r.task.Updating {
		facts.Conflicts, facts.EarlierFiles = j.merge.Conflicts, nil
	}
	var shown github.Discussion
	approved, _ := j.voices(r).AsOf(j.discussion.Threads, r.askedAt())
	shown.Threads = slices.DeleteFunc(approved, func(thread github.Thread) bool {
		return !slices.ContainsFunc(r.task.Threads, func(ask threads.Ask) bool { return ask.Thread == thread.ID })
	})
	shown.Reviews = slices.DeleteFunc(j.heardReviews(r), func(review github.Review) bool {
		return review.ID != r.Trigger.ReviewID && (j.scope.Threads != nil || review.ID <= heard(r.markers).Review)
	})
	facts.SetDiscussion(shown, r.contextTokens(), j.author(r))
	return event.Message{Text: prompts.Render("pull/address", facts), Images: append(images, r.images(ctx, github.Issue{}, posts(shown)...)...)}, nil
}
