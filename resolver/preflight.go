package resolver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

const workflows = ".github/workflows/"

// checkPushes finds, before anything is spent, what would refuse the run's pushes.
func (r *run) checkPushes(ctx context.Context) error {
	if r.listing == nil {
		return nil // nothing will be pushed
	}
	target, aside := r.task.Target, r.task.Aside
	// Where a change to a pull request cannot be pushed, it is offered instead.
	if !r.Trigger.IsPullRequest || r.Trigger.Kind == trigger.Repair {
		if obstacle := r.obstacle(ctx, target, issueMessage("Fix", r.Trigger.Number)); obstacle != "" {
			return &SettingError{fmt.Errorf("the bot could not push to %s, because %s", target.Name, obstacle)}
		}
	}
	if aside.Name == "" {
		return nil
	}
	obstacle := r.obstacle(ctx, aside, r.unfinishedMessage(r.task.Parent))
	if obstacle != "" && aside == target {
		return &SettingError{fmt.Errorf("the bot could not save unfinished work on %s, because %s", aside.Name, obstacle)}
	} else if obstacle != "" {
		r.task.Aside = Branch{}
		r.notice("Unfinished work cannot be saved on %s, because %s.", code(aside.Name), plain(obstacle))
	}
	return nil
}

// obstacle says what refuses a commit with this message, and the remedy.
func (r *run) obstacle(ctx context.Context, branch Branch, message string) string {
	const rename, bypass = ": set branch-prefix, or ", "let the bot bypass that ruleset"
	ref := checkout.BranchRef(branch.Name)
	for other := range r.listing {
		if strings.HasPrefix(ref, other+"/") || strings.HasPrefix(other, ref+"/") {
			name := strings.TrimPrefix(other, checkout.BranchRef(""))
			return "git cannot have both that and the branch " + name + rename + "rename that branch"
		}
	}
	rules := r.rulesFor(ctx, branch.Name)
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
		if pattern, broken := rules.Broken(kind, r.identity.Email); broken {
			return fmt.Sprintf("a commit's address %s, and the bot's is %s: %s", pattern, r.identity.Email, bypass)
		}
	}
	if pattern, broken := rules.Broken(github.RuleCommitMessage, r.fitMessage(rules, message)); broken {
		return "a commit's message " + pattern.String() + ": give the issue a title that does, or " + bypass
	}
	return ""
}

// rulesFor does without rules that cannot be read: the push will tell.
func (r *run) rulesFor(ctx context.Context, branch string) github.Rules {
	if _, asked := r.pushRules[branch]; !asked && !r.DryRun {
		r.pushRules[branch], _ = r.client.PushRules(ctx, branch)
	}
	return r.pushRules[branch]
}

// fitMessage returns the first form of a message that the rules allow: as it is,
// as a conventional commit, or under the issue's title. It keeps all that the message says.
func (r *run) fitMessage(rules github.Rules, message string) string {
	types := []string{"", "fix: ", "chore: "}
	if strings.Contains(message, skipCI) {
		slices.Reverse(types[1:])
	}
	title := markdown.Title(r.issue.Title, markdown.Options{})
	short := fmt.Sprintf("Work on #%d", r.Trigger.Number)
	for _, plain := range []string{message, title + "\n\n" + message, short + "\n\n" + message} {
		forms := []string{plain}
		first, size := utf8.DecodeRuneInString(plain)
		for _, kind := range types {
			forms = append(forms, kind+string(unicode.ToLower(first))+plain[size:])
		}
		for _, form := range forms {
			if _, broken := rules.Broken(github.RuleCommitMessage, form); !broken {
				return form
			}
		}
	}
	return message
}

// protectWorkflows takes back an exception for workflow files that the token
// could not push, so that the model is refused at once.
func (r *run) protectWorkflows(ctx context.Context) error {
	protected, err := security.NewPathMatcher(r.config.Rules().ProtectedPaths)
	if err != nil {
		return &SettingError{err}
	}
	namesOne := func(pattern string) bool {
		return strings.HasPrefix(pattern, "!") && strings.Contains(pattern, "workflows")
	}
	if r.listing == nil || protected.Match(workflows+"any.yml") && !slices.ContainsFunc(r.config.ProtectedPaths, namesOne) {
		return nil
	}
	if lacks, _ := r.client.LacksWorkflows(ctx); lacks { // if that is not known, the push will tell
		r.config.ProtectedPaths = slices.Concat(r.config.ProtectedPaths, []string{workflows + "**"})
		r.notice("%s stays protected, because %s.", code(workflows), remedies[checkout.RefusedWorkflows])
	}
	return nil
}
