package resolver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	return event.Message{Text: prompts.Render("task/fix", facts), Images: images}, nil
}

func (j *issueJob) deliver(ctx context.Context, r *run, done *result) (Outcome, error) {
	if done.proof == nil {
		return r.answer(done), nil
	}
	if done.proof.Verdict == proof.Failing && r.task.hasPullRequest() {
		return r.setAsideFailing(ctx, done)
	}
	title := r.title(done, "Fix: "+r.issue.Title)
	outcome, err := r.pushProven(ctx, done, fmt.Sprintf("%s\n\nCloses #%d.", title, r.Trigger.Number))
	if err != nil || outcome.Kind != report.Pushed || r.config.PRType == "branch" && !r.task.hasPullRequest() {
		return outcome, err
	}
	return j.propose(ctx, r, done, title, outcome)
}

// propose opens or updates the pull request for a branch that is pushed.
func (j *issueJob) propose(ctx context.Context, r *run, done *result, title string, pushed Outcome) (Outcome, error) {
	told := report.Summarize(r.Log.Since(0))
	pull, err := r.writer.EnsurePullRequest(ctx, github.Proposal{
		Head: r.task.Target.Name, Base: r.task.Base, Title: title,
		Body:    func(current string) string { return told.PullRequestBody(current, done.Summary) },
		Draft:   r.config.PRType == "draft" || r.config.PRType != "ready" && !told.Ready(),
		NewHead: r.task.Target.Head == "" && !r.resumed,
	})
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

func (j *issueJob) plan(ctx context.Context, r *run, heads map[string]string) error {
	task, name := &r.task, r.names().issue(r.Trigger.Number, 1)
	task.Base = cmp.Or(r.config.Base, r.Trigger.DefaultBranch)
	if err := r.fetchBranches(ctx, heads, task.Base, name); err != nil {
		return err
	}
	task.Target = Branch{name, heads[checkout.BranchRef(name)]}
	task.Aside = task.Target
	var err error
	if task.Frozen, err = r.head(ctx, heads, task.Base); err != nil {
		return err
	} else if task.Frozen == "" {
		return noSuchBase(task.Base)
	}
	task.Start, task.Parent, task.Before = task.Frozen, task.Frozen, task.Frozen
	if task.Target.Head == "" {
		return nil
	}
	pull, err := r.client.FindPullRequest(ctx, name)
	if err != nil {
		return err
	} else if pull == nil {
		return j.continueBranch(ctx, r, task.Frozen)
	}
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
