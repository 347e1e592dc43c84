package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// RuleType is what a rule restricts.
type RuleType string

// The rules that can refuse a push of the bot.
const (
	RuleCreation       RuleType = "creation"
	RuleUpdate         RuleType = "update"
	RulePullRequest    RuleType = "pull_request"
	RuleNoForcePush    RuleType = "non_fast_forward"
	RuleBranchName     RuleType = "branch_name_pattern"
	RuleCommitMessage  RuleType = "commit_message_pattern"
	RuleAuthorEmail    RuleType = "commit_author_email_pattern"
	RuleCommitterEmail RuleType = "committer_email_pattern"
)

// Rule is one rule of a ruleset. go-github's own type fails on rules newer than itself.
type Rule struct {
	Type    RuleType
	Ruleset int64   `json:"ruleset_id"`
	Pattern Pattern `json:"parameters"`
}

// Pattern is what a rule demands of a name, a message or an address.
type Pattern struct {
	Operator, Pattern string
	Negate            bool
}

// Allows is true for a pattern that it cannot read: the push will tell.
func (p Pattern) Allows(text string) bool {
	switch p.Operator {
	case "starts_with":
		return strings.HasPrefix(text, p.Pattern) != p.Negate
	case "ends_with":
		return strings.HasSuffix(text, p.Pattern) != p.Negate
	case "contains":
		return strings.Contains(text, p.Pattern) != p.Negate
	case "regex":
		matched, err := regexp.MatchString(p.Pattern, text)
		return err != nil || matched != p.Negate
	}
	return true
}

// String gives the demand, such as `must start with "fix"`.
func (p Pattern) String() string {
	verbs := map[string]string{
		"starts_with": "start with", "ends_with": "end with", "contains": "contain", "regex": "match",
	}
	if p.Negate {
		return fmt.Sprintf(`must not %s "%s"`, verbs[p.Operator], p.Pattern)
	}
	return fmt.Sprintf(`must %s "%s"`, verbs[p.Operator], p.Pattern)
}

// Rules are those that bind the bot on one branch.
type Rules []Rule

// Has reports whether there is a rule of this type.
func (r Rules) Has(kind RuleType) bool {
	return slices.ContainsFunc(r, func(rule Rule) bool { return rule.Type == kind })
}

// Broken returns the first pattern of this type that does not allow text.
func (r Rules) Broken(kind RuleType, text string) (pattern Pattern, broken bool) {
	for _, rule := range r {
		if rule.Type == kind && !rule.Pattern.Allows(text) {
			return rule.Pattern, true
		}
	}
	return Pattern{}, false
}

// PushRules returns the rules that can refuse a push to a branch, which need not
// exist. It leaves out those that the bot may bypass.
func (c *Client) PushRules(ctx context.Context, branch string) (Rules, error) {
	action := "read the rules for " + branch
	active, err := c.activeRules(ctx, branch)
	if err != nil {
		return nil, explain(unlessUnavailable(err), action, "")
	}
	known := []RuleType{
		RuleCreation, RuleUpdate, RulePullRequest, RuleNoForcePush,
		RuleBranchName, RuleCommitMessage, RuleAuthorEmail, RuleCommitterEmail,
	}
	var binding Rules
	binds := map[int64]bool{}
	for _, rule := range active {
		if !slices.Contains(known, rule.Type) {
			continue
		}
		if _, asked := binds[rule.Ruleset]; !asked {
			binds[rule.Ruleset], err = c.binds(ctx, rule.Ruleset)
			if err != nil {
				return nil, explain(err, action, "")
			}
		}
		if binds[rule.Ruleset] {
			binding = append(binding, rule)
		}
	}
	return binding, nil
}

// binds gives the bot the benefit of the doubt, so that no push is refused that GitHub would take.
func (c *Client) binds(ctx context.Context, ruleset int64) (bool, error) {
	var answer struct {
		Bypass string `json:"current_user_can_bypass"`
	}
	err := call(ctx, c.rest, http.MethodGet, fmt.Sprintf("repos/%s/rulesets/%d", c.FullName(), ruleset), nil, &answer)
	return answer.Bypass == "never" || answer.Bypass == "pull_requests_only", unlessUnavailable(err)
}

func (c *Client) activeRules(ctx context.Context, branch string) ([]Rule, error) {
	path := fmt.Sprintf("repos/%s/rules/branches/%s", c.FullName(), url.PathEscape(branch))
	return allPages(func(page gh.ListOptions) (rules []Rule, resp *gh.Response, err error) {
		query := fmt.Sprintf("?per_page=%d&page=%d", page.PerPage, max(page.Page, 1))
		req, err := c.rest.NewRequest(http.MethodGet, path+query, nil)
		if err == nil {
			resp, err = c.rest.Do(ctx, req, &rules)
		}
		return rules, resp, err
	})
}

// LacksWorkflows reports that the token is known not to be allowed to push
// workflow files. GitHub does not tell that of a fine-grained token.
func (c *Client) LacksWorkflows(ctx context.Context) (bool, error) {
	if app := c.host.App(); app != nil {
		installation, err := app.Installation(ctx, c.owner, c.name)
		return err == nil && installation.Permissions["workflows"] != "write", err
	}
	self, err := c.Identity(ctx)
	if err != nil || self.IsBot() {
		return self.Login == "github-actions"+botSuffix, err
	}
	_, resp, err := c.rest.Users.Get(ctx, "")
	if err != nil {
		return false, explain(err, "read the token's scopes", "")
	}
	scopes := resp.Header.Get("X-OAuth-Scopes")
	return scopes != "" && !slices.Contains(strings.Split(scopes, ", "), "workflow"), nil
}

// IsBot is false where the bot has a person's token, and so cannot tell its commits from theirs.
func (i Identity) IsBot() bool { return strings.HasSuffix(i.Login, botSuffix) }
