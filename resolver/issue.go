package resolver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// issueJob turns an issue into a pull request.
type issueJob struct{ leftOut []string }

func (*issueJob) refs(trigger.Trigger) []string { return nil }

func (*issueJob) pushes() bool { return true }

func (*issueJob) onFork() bool { return false }

func (j *issueJob) read(ctx context.Context, r *run) (err error) {
	j.leftOut, err = r.readIssue(ctx)
	return err
}

func (j *issueJob) admit(_ context.Context, r *run) error {
	if r.issue.Closed {
		return trigger.TargetClosed
	}
	r.noticeLeftOut(j.leftOut)
	return nil
}

func (*issueJob) instructions(*run) string { return prompts.Render("task/fix-system", nil) }

func (*issueJob) finishTool(*run) tool.Tool { return newFinishTool[fixFinish](nil) }

func (j *issueJob) brief(ctx context.Context, r *run) (event.Message, error) {
	facts, images, err := r.briefing(ctx)
	if err != nil {
		return event.Message{}, err
	}
	trusted, err := r.git.FS(r.task.Trusted)
	if err != nil {
		return event.Message{}, err
	}
	if !r.task.hasPullRequest() {
		facts.Template = briefing.PullRequestTemplate(trusted)
	}
	return event.Message{Text: prompts.Render("task/fix", facts) + r.previous(ctx), Images: images}, nil
}

// previous tells why the last pull request for the issue was closed.
func (r *run) previous(ctx context.Context) string {
	number := r.task.Previous
	if number == 0 {
		return ""
	}
	conversation, _, _, readIssue := r.approvedIssue(ctx, number)
	discussion, readReviews := r.client.Discussion(ctx, number)
	state, readState := r.client.State(ctx, number)
	if err := errors.Join(readIssue, readReviews, readState); err != nil {
		r.notice("The earlier pull request, #%d, could not be read: %s", number, plain(err.Error()))
		return ""
	}
	var reviews []github.Comment
	for _, review := range discussion.Reviews {
		reviews = append(reviews, review.Comment)
	}
	for _, thread := range discussion.Threads {
		reviews = append(reviews, thread.Comments...)
	}
	reviews, _ = github.CommentsAsOf(reviews, r.askedAt(), nil)
	reviews = slices.DeleteFunc(reviews, func(comment github.Comment) bool { return comment.Body == "" })
	conversation.Comments = append(conversation.Comments, reviews...)
	slices.SortStableFunc(conversation.Comments, func(a, b github.Comment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	var fitted briefing.Pull
	fitted.SetClosed([]github.Issue{conversation}, r.contextTokens())
	r.notice("#%d was %s, so this run did not build on it.", number, state)
	return "\n\n" + prompts.Render("task/previous", map[string]any{"Pull": fitted.Closes[0], "Merged": state == github.Merged})
}

func (j *issueJob) deliver(ctx context.Context, r *run, done *result) (Outcome, error) {
	if done.proof == nil {
		return r.answer(done), nil
	}
	if done.proof.Verdict == proof.Failing && r.task.hasPullRequest() {
		return r.setAsideFailing(ctx, done)
	}
	title := r.title(done, "Fix: "+r.issue.Title)
	outcome, err := r.pushProven(ctx, done, issueMessage(title, r.Trigger.Number))
	if err != nil || outcome.Kind != report.Pushed || r.config.PRType == "branch" && !r.task.hasPullRequest() {
		return outcome, err
	}
	return j.propose(ctx, r, done, title, outcome)
}

func issueMessage(title string, number int) string {
	return fmt.Sprintf("%s\n\nCloses #%d.", title, number)
}

// propose opens or updates the pull request for a branch that is pushed.
func (j *issueJob) propose(ctx context.Context, r *run, done *result, title string, pushed Outcome) (Outcome, error) {
	told := report.Summarize(r.Log.Since(0))
	pull, err := r.writer.EnsurePullRequest(ctx, github.Proposal{
		Head: r.task.Target.Name, Base: r.task.Base, Title: title,
		Body:    func(current string) string { return told.PullRequestBody(current, done.Summary) },
		Draft:   r.config.PRType == "draft" || r.config.PRType != "ready" && !told.Ready(),
		NewHead: r.task.Target.Head == "" && !r.resumed,
		Exists:  r.task.hasPullRequest(),
	})
	if errors.Is(err, github.ErrClosed) {
		pushed.Kind, pushed.Closed, pushed.Reason = report.Stopped, true, fmt.Sprintf("#%d was closed during the run", r.task.Pull)
		return pushed, nil
	}
	if forbidden, ok := errors.AsType[*github.PullRequestsForbiddenError](err); ok {
		pushed.Reason = fmt.Sprintf("Actions may not open pull requests here: open it from the branch, and turn on %q at %s", forbidden.Setting, forbidden.SettingsURL)
		return pushed, nil
	} else if err != nil {
		pushed.Kind, pushed.Reason = report.Failed, err.Error()
		return pushed, err
	}
	outcome := Outcome{Kind: report.Updated, Proof: pushed.Proof, Branch: pushed.Branch, PullRequestURL: pull.URL, PullRequestNumber: pull.Number}
	if r.task.hasPullRequest() {
		return outcome, nil
	}
	outcome.Kind = report.Opened
	if r.task.Base != r.Trigger.DefaultBranch {
		r.notice("Merging into %s will not close this issue: GitHub does that when the commit reaches %s.", code(r.task.Base), code(r.Trigger.DefaultBranch))
	}
	if sender := r.Trigger.Sender; sender != "" && !strings.EqualFold(sender, r.identity.Login) {
		if err := r.writer.RequestReview(ctx, pull.Number, sender); err != nil {
			r.notice("No review could be requested: %s", plain(err.Error()))
		}
	}
	return outcome, nil
}

func (j *issueJob) plan(ctx context.Context, r *run, heads map[string]string) (err error) {
	task := &r.task
	task.Base = cmp.Or(r.config.Base, r.Trigger.DefaultBranch)
	if task.Frozen, err = r.head(ctx, heads, task.Base); err != nil {
		return err
	} else if task.Frozen == "" {
		return noSuchBase(task.Base)
	}
	task.Start, task.Parent, task.Before = task.Frozen, task.Frozen, task.Frozen
	for nth := r.newestBranch(); ; nth++ {
		if usable, err := j.planBranch(ctx, r, heads, r.names().issue(r.Trigger.Number, nth)); usable || err != nil {
			return err
		}
	}
}

func (r *run) newestBranch() int {
	newest := 1
	for ref := range r.listing {
		if number, nth, ok := r.names().issueOf(strings.TrimPrefix(ref, checkout.BranchRef(""))); ok && number == r.Trigger.Number {
			newest = max(newest, nth)
		}
	}
	return newest
}

// planBranch plans the work on a branch, unless that must stay as it is.
func (j *issueJob) planBranch(ctx context.Context, r *run, heads map[string]string, name string) (usable bool, err error) {
	task := &r.task
	head, err := r.head(ctx, heads, name)
	task.Target, task.Aside = Branch{name, head}, Branch{name, head}
	if err != nil || head == "" && len(r.markers) == 0 {
		return true, err
	}
	pull, err := r.client.LastPullRequest(ctx, name)
	if err != nil {
		return false, err
	} else if pull != nil && pull.State == github.Open {
		return true, j.continuePull(ctx, r, heads, *pull)
	} else if pull != nil {
		task.Previous = pull.Number
	}
	if head == "" {
		return true, nil
	}
	if dead, err := r.holdsDeadWork(ctx, pull); err != nil {
		return false, err
	} else if !dead {
		return true, j.continueBranch(ctx, r, task.Frozen)
	}
	return r.mayReplace(ctx, *pull)
}

// holdsDeadWork says whether the target has the commits of a closed pull request, and the base does not.
func (r *run) holdsDeadWork(ctx context.Context, pull *github.PullSummary) (bool, error) {
	if pull == nil {
		return false, nil
	}
	commits, err := r.git.CommitsSince(ctx, r.task.Frozen, r.task.Target.Head)
	_, dead := commits[pull.HeadSHA]
	return dead, err
}

// mayReplace says whether the target has only commits of the bot, which its closed pull request keeps.
func (r *run) mayReplace(ctx context.Context, pull github.PullSummary) (bool, error) {
	target := r.task.Target
	if target.Head != pull.HeadSHA || !r.identity.IsBot() || r.rulesFor(ctx, target.Name).Has(github.RuleNoForcePush) {
		return false, nil
	}
	commits, err := r.git.CommitsSince(ctx, r.task.Frozen, target.Head)
	for _, commit := range commits {
		// GitHub is the committer of what it signs for the bot.
		amended := commit.Committer != commit.Author && commit.Committer.Name != "GitHub"
		if amended || !strings.EqualFold(commit.Author.Email, r.identity.Email) {
			return false, nil
		}
	}
	return true, err
}

func (j *issueJob) continuePull(ctx context.Context, r *run, heads map[string]string, pull github.PullSummary) error {
	task := &r.task
	// A maintainer may have given the pull request another base.
	task.Base, task.Pull = pull.Base, pull.Number
	base, err := r.head(ctx, heads, task.Base)
	if err == nil {
		err = j.continueBranch(ctx, r, base)
	}
	if err != nil {
		return err
	}
	return r.planAside(ctx, heads, pull.Number)
}

// continueBranch builds on earlier work, unless the base has it all by now.
func (j *issueJob) continueBranch(ctx context.Context, r *run, base string) error {
	task := &r.task
	head := task.Target.Head
	before, err := r.git.MergeBase(ctx, base, head)
	if err != nil || before == head {
		return err
	}
	if !task.hasPullRequest() && before != base {
		merge, err := r.git.Merge(ctx, head, base)
		if err != nil {
			return err
		}
		if merge.Tree == r.tree(base) {
			// It was squashed. As a second parent, its commits are not pushed over.
			task.Merged = []string{head}
			return nil
		}
	}
	task.Start, task.Before = head, before
	task.Parent, err = r.beneathUnfinished(ctx, head)
	return err
}

func (*issueJob) resume(ctx context.Context, r *run) error { return r.refetch(ctx) }
