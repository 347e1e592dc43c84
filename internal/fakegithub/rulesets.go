package fakegithub

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Rule is a ruleset with one rule.
type Rule struct {
	// Type is creation, update, deletion, non_fast_forward, branch_name_pattern,
	// commit_message_pattern or commit_author_email_pattern.
	Type string
	// Branches is a pattern for [path.Match]. Empty means every branch.
	Branches string
	// Operator is starts_with, ends_with, contains or regex.
	Operator, Pattern string
	Negate            bool
	// Bypass lists the logins that the rule does not bind.
	Bypass []string
}

// firstRulesetID follows the id of the ruleset that RequireSignatures adds.
const firstRulesetID = 2

// AddRule adds a ruleset.
func (r *Repo) AddRule(rule Rule) {
	defer r.server.lock()()
	r.rules.sets = append(r.rules.sets, rule)
}

func (r Rule) covers(branch string) bool {
	matched, _ := path.Match(r.Branches, branch)
	return matched || r.Branches == ""
}

func (r Rule) refuses(text string) bool {
	expression := map[string]string{
		"starts_with": "^" + regexp.QuoteMeta(r.Pattern),
		"ends_with":   regexp.QuoteMeta(r.Pattern) + "$",
		"contains":    regexp.QuoteMeta(r.Pattern),
		"regex":       r.Pattern,
	}[r.Operator]
	return regexp.MustCompile(expression).MatchString(text) == r.Negate
}

func (r *Repo) judgeRulesets(sets []Rule, who *credential, u refUpdate) *violation {
	for _, rule := range sets {
		if !rule.covers(strings.TrimPrefix(u.ref, heads)) || slices.Contains(rule.Bypass, who.user.Login) {
			continue
		}
		if message := r.breach(rule, u); message != "" {
			return ruleViolation(u, message)
		}
	}
	return nil
}

// breach says how an update breaks a rule, or returns "".
func (r *Repo) breach(rule Rule, u refUpdate) string {
	creates, deletes := u.old == zeroSHA, u.new == zeroSHA
	inNewCommits := func(text func(Commit) string) bool {
		added := r.log(u.new, "--not", "--branches")
		return slices.ContainsFunc(added, func(commit Commit) bool { return rule.refuses(text(commit)) })
	}
	switch {
	case rule.Type == "deletion" && deletes:
		return "Cannot delete this branch"
	case deletes:
	case rule.Type == "creation" && creates:
		return "Cannot create ref due to creations being restricted."
	case rule.Type == "update" && !creates:
		return "Cannot update this protected ref."
	case rule.Type == "non_fast_forward" && !creates && !r.isAncestor(u.old, u.new):
		return "Cannot force-push to this branch"
	case rule.Type == "branch_name_pattern" && rule.refuses(strings.TrimPrefix(u.ref, heads)):
		return "Branch name must match a given pattern: " + rule.Pattern
	case rule.Type == "commit_message_pattern" && inNewCommits(func(c Commit) string { return c.Message }):
		return "Commit message must match a given pattern: " + rule.Pattern
	case rule.Type == "commit_author_email_pattern" && inNewCommits(func(c Commit) string { return c.Author.Email }):
		return "Commit author email address must match a given pattern: " + rule.Pattern
	}
	return ""
}

func ruleViolation(u refUpdate, message string) *violation {
	return &violation{
		reason: "push declined due to repository rule violations",
		remote: fmt.Sprintf("error: GH013: Repository rule violations found for %s.\n\n- %s\n\n", u.ref, message),
		api:    unprocessable("Repository rule violations found\n\n" + message + "\n\n"),
	}
}

// listRules shows rulesets only, also those that the caller may bypass. The
// branch need not exist.
func listRules(c *call) (any, error) {
	source := object{"ruleset_source_type": "Repository", "ruleset_source": c.repo.FullName}
	rules := []object{}
	if c.repo.rules.signedOnly {
		rules = append(rules, object{"type": "required_signatures", "ruleset_id": 1}.with(source))
	}
	for i, rule := range c.repo.rules.sets {
		if !rule.covers(c.params["branch"]) {
			continue
		}
		listed := object{"type": rule.Type, "ruleset_id": firstRulesetID + i}.with(source)
		if rule.Operator != "" {
			listed["parameters"] = object{"operator": rule.Operator, "pattern": rule.Pattern, "negate": rule.Negate}
		}
		rules = append(rules, listed)
	}
	return rules, nil
}

func getRuleset(c *call) (any, error) {
	id, _ := strconv.Atoi(c.params["ruleset_id"])
	if id < firstRulesetID || id-firstRulesetID >= len(c.repo.rules.sets) {
		return nil, notFound()
	}
	rule, bypass := c.repo.rules.sets[id-firstRulesetID], "never"
	if slices.Contains(rule.Bypass, c.Login) {
		bypass = "always"
	}
	return object{
		"id": id, "name": rule.Type, "source": c.repo.FullName, "enforcement": "active",
		"current_user_can_bypass": bypass,
	}, nil
}
