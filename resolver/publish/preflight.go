package publish

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// Preflight asks, before anything is spent, what GitHub will demand of the
// task's pushes, and returns the task with the answers. What cannot be found
// out, a push will tell.
func (p Publisher) Preflight(ctx context.Context, task record.Task) (record.Task, error) {
	if task.Unfinished.Name == "" {
		return task, nil
	}
	var asking errgroup.Group
	var target, unfinished github.Rules
	var signed bool
	var protected []string
	asking.Go(func() error {
		return p.Writer.Do(ctx, func(*github.Client) error { return p.Git.CheckPush(ctx) })
	})
	asking.Go(func() error { target = p.Rules(ctx, task.Target.Name); return nil })
	if task.HasPull() {
		asking.Go(func() error { unfinished = p.Rules(ctx, task.Unfinished.Name); return nil })
	}
	asking.Go(func() error { signed = p.demandsSignatures(ctx, task.Base); return nil })
	asking.Go(func() error { protected = p.unpushable(ctx); return nil })
	if err := asking.Wait(); err != nil {
		return task, withRemedy(err)
	}
	task.Signed, task.Protected, task.Target.Rules = signed, protected, target
	if !task.HasPull() {
		task.Unfinished = task.Target
		return task, p.require(task.Unfinished, p.unfinishedMessage(task, task.Parent), "save unfinished work on")
	}
	task.Unfinished.Rules = unfinished
	if obstacle := p.obstacle(task.Unfinished, p.unfinishedMessage(task, task.Parent)); obstacle != "" {
		name := record.Code(task.Unfinished.Name)
		record.Tellf(p.Log, "Unfinished work cannot be saved on %s, because %s.", name, record.Plain(obstacle))
		task.Unfinished = record.Branch{}
	}
	return task, nil
}

// RequireTarget fails if a commit with such a message could not be pushed to
// the target of a task that has been through Preflight.
func (p Publisher) RequireTarget(task record.Task, message string) error {
	return p.require(task.Target, p.signedOff(message), "push to")
}

func (p Publisher) require(branch record.Branch, message, action string) error {
	if obstacle := p.obstacle(branch, message); obstacle != "" {
		return &config.SettingError{Err: fmt.Errorf("the bot could not %s %s, because %s", action, branch.Name, obstacle)}
	}
	return nil
}

// obstacle says what refuses a commit with this message, and the remedy.
func (p Publisher) obstacle(branch record.Branch, message string) string {
	const rename, bypass = ": set branch-prefix, or ", "let the bot bypass that ruleset"
	for other := range p.Branches {
		if strings.HasPrefix(branch.Name, other+"/") || strings.HasPrefix(other, branch.Name+"/") {
			return "git cannot have both that and the branch " + other + rename + "rename that branch"
		}
	}
	rules := branch.Rules
	if pattern, broken := rules.Broken(github.RuleBranchName, branch.Name); broken {
		return "a branch's name " + pattern.String() + rename + bypass
	}
	if branch.Head == "" && rules.Has(github.RuleCreation) {
		return "a ruleset restricts creating it" + rename + bypass
	}
	if branch.Head != "" && (rules.Has(github.RuleUpdate) || rules.Has(github.RulePullRequest)) {
		return "a ruleset restricts updating it: " + bypass
	}
	for _, kind := range []github.RuleType{github.RuleAuthorEmail, github.RuleCommitterEmail} {
		if pattern, broken := rules.Broken(kind, p.Author.Email); broken {
			return fmt.Sprintf("a commit's address %s, and the bot's is %s: %s", pattern, p.Author.Email, bypass)
		}
	}
	message = fitMessage(rules, message, p.Title, p.Number)
	if pattern, broken := rules.Broken(github.RuleCommitMessage, message); broken {
		return "a commit's message " + pattern.String() + ": give the issue a title that does, or " + bypass
	}
	return ""
}

// Rules returns those that bind the bot on a branch, as far as they can be read.
func (p Publisher) Rules(ctx context.Context, branch string) (rules github.Rules) {
	if branch == "" {
		return nil
	}
	_ = p.Writer.Try(ctx, func(client *github.Client) (err error) {
		rules, err = client.PushRules(ctx, branch)
		return err
	})
	return rules
}

// demandsSignatures asks about the base, which would refuse the merge much later.
func (p Publisher) demandsSignatures(ctx context.Context, base string) (demands bool) {
	err := p.Writer.Try(ctx, func(client *github.Client) (err error) {
		demands, err = client.RequiresSignatures(ctx, base)
		return err
	})
	if err != nil {
		record.Tellf(p.Log, "Whether commits must be signed is not known: %s", record.Plain(err.Error()))
	}
	return demands
}

// unpushable takes back an exception for workflow files that the token could not
// push, so that the model is refused at once.
func (p Publisher) unpushable(ctx context.Context) []string {
	protected, _ := security.NewPathMatcher(p.Settings.Rules().ProtectedPaths) // the agent reports a mistake
	allowsOne := func(pattern string) bool {
		return strings.HasPrefix(pattern, "!") && strings.Contains(pattern, "workflows")
	}
	if protected.Match(workflows+"any.yml") && !slices.ContainsFunc(p.Settings.ProtectedPaths, allowsOne) {
		return nil
	}
	var lacks bool
	_ = p.Writer.Try(ctx, func(client *github.Client) (err error) {
		lacks, err = client.LacksWorkflows(ctx)
		return err
	})
	if !lacks {
		return nil
	}
	record.Tellf(p.Log, "%s stays protected, because %s.", record.Code(workflows), remedies[git.RefusedWorkflows])
	return []string{workflows + "**"}
}
