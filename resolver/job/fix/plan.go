package fix

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// branch is what planning has found out about one of the issue's branches.
type branch struct {
	record.Branch
	// pull is the branch's open pull request, or else its last.
	pull *github.PullSummary
	// tip is the commit at Head, and commits holds all that the base lacks.
	tip     git.Commit
	commits map[string]git.Commit
	// fork is where the branch leaves the base.
	fork string
	// squashed is set if the base has all its changes, but not its commits.
	squashed bool
}

func (b branch) isOpen() bool { return b.pull != nil && b.pull.State == github.Open }

// isDead reports whether the branch holds the work of a pull request that has ended.
func (b branch) isDead() bool {
	if b.pull == nil || b.isOpen() {
		return false
	}
	_, holds := b.commits[b.pull.HeadSHA]
	return holds
}

// isReplaceable reports whether a dead branch has only commits of the bot, which its pull request keeps.
func (b branch) isReplaceable(self github.Identity) bool {
	if b.Head != b.pull.HeadSHA || !self.IsBot() || b.Rules.Has(github.RuleNoForcePush) {
		return false
	}
	for _, commit := range b.commits {
		// GitHub is the committer of what it signs for the bot.
		amended := commit.Committer != commit.Author && commit.Committer.Name != "GitHub"
		if amended || !strings.EqualFold(commit.Author.Email, self.Email) {
			return false
		}
	}
	return true
}

// onBranch returns a task that starts at the base, made to go to a branch and
// to build on the work there, unless that is dead or the base has it by now.
func onBranch(task record.Task, b branch) record.Task {
	task.Target, task.Unfinished = b.Branch, b.Branch
	if b.isOpen() {
		task.Base, task.Pull = b.pull.Base, b.pull.Number // a maintainer may have chosen another base
	} else if b.pull != nil {
		task.Previous = b.pull.Number
	}
	switch {
	case b.Head == b.fork || b.isDead():
	case b.squashed:
		task.Merged = []string{b.Head} // as a second parent, its commits are not pushed over
	case publish.IsUnfinished(b.tip):
		// The new commit replaces the tip, and takes over its parents.
		task.Start, task.Before = b.Head, b.fork
		task.Parent, task.Merged = b.tip.Parents[0], b.tip.Parents[1:]
	default:
		task.Start, task.Before, task.Parent = b.Head, b.fork, b.Head
	}
	return task
}

// Plan implements job.Job.
func (j Job) Plan(ctx context.Context, scope job.Scope) (job.Plan, error) {
	task, err := j.chooseBranch(ctx, scope)
	if err != nil {
		return job.Plan{}, err
	}
	if task.HasPull() {
		if task, err = job.WithUnfinished(ctx, scope, task); err != nil {
			return job.Plan{}, err
		}
	}
	if task, err = scope.Publisher.Preflight(ctx, task); err != nil {
		return job.Plan{}, err
	}
	message := scope.Publisher.Message(publish.Work{Task: task}, "Fix", j.closes())
	return job.Plan{Task: task}, scope.Publisher.RequireTarget(task, message)
}

// chooseBranch takes the issue's newest branch, or the next if that must stay as it is.
func (j Job) chooseBranch(ctx context.Context, scope job.Scope) (record.Task, error) {
	frozen, err := scope.Frozen(ctx)
	if err != nil {
		return record.Task{}, err
	}
	task := record.Task{
		Trusted: scope.Trusted, Frozen: frozen, Start: frozen, Before: frozen, Parent: frozen,
		Base: cmp.Or(scope.Settings.Base, j.request.Trigger.DefaultBranch),
	}
	first := j.firstBranch(scope.Publisher.Names(), task.Base)
	for nth := newestBranch(scope.Branches, first); ; nth++ {
		b, err := j.inspect(ctx, scope, publish.Nth(first, nth), task.Base)
		if err != nil {
			return record.Task{}, err
		}
		if !b.isDead() || b.isReplaceable(j.subject.Self) {
			return onBranch(task, b), nil
		}
		task.Previous = b.pull.Number
	}
}

func (j Job) firstBranch(names publish.Names, base string) string {
	t := j.request.Trigger
	if t.Cause == trigger.Prompted {
		return names.Prompt(t.Instruction, base)
	}
	return names.Issue(t.Number, 1)
}

func newestBranch(branches git.Branches, first string) int {
	newest := 1
	for name := range branches {
		if nth, _ := strconv.Atoi(strings.TrimPrefix(name, first+"-")); name == publish.Nth(first, nth) {
			newest = max(newest, nth)
		}
	}
	return newest
}

func (j Job) inspect(ctx context.Context, scope job.Scope, name, base string) (b branch, err error) {
	b.Name = name
	if scope.Branches[name] == "" && len(j.subject.Earlier) == 0 && j.request.Trigger.Cause != trigger.Prompted {
		return b, nil // the issue's first run
	}
	if b.pull, err = j.forge.LastPullRequest(ctx, name); err != nil {
		return b, err
	}
	if b.isOpen() {
		base = b.pull.Base
	}
	heads, err := scope.Heads(ctx, name, base)
	b.Head = heads[name]
	if err != nil || b.Head == "" {
		return b, err
	}
	if b.fork, err = scope.Git.MergeBase(ctx, heads[base], b.Head); err != nil {
		return b, err
	}
	if b.commits, err = scope.Git.CommitsAhead(ctx, heads[base], b.fork, b.Head); err != nil {
		return b, err
	}
	b.tip = b.commits[b.Head]
	switch {
	case b.isDead():
		b.Rules = scope.Publisher.Rules(ctx, name)
		return b, nil
	case !b.isOpen() && b.fork != heads[base]:
		merge, err := scope.Git.Merge(ctx, b.Head, heads[base])
		if err != nil {
			return b, err
		}
		b.squashed = merge.Tree == scope.Git.TreeOf(heads[base])
	}
	if publish.IsUnfinished(b.tip) {
		_, err = scope.Git.Fetch(ctx, b.tip.Parents...)
	}
	return b, err
}
