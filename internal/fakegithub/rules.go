package fakegithub

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
)

type refUpdate struct{ old, new, ref string }

// rules are a repository's branch protection and rulesets.
type rules struct {
	protected  []string
	signedOnly bool
	sets       []Rule
	secrets    []string
}

// violation is why GitHub will not move a ref, in the words of each protocol.
type violation struct {
	reason string // in brackets after "[remote rejected]"
	remote string // the "remote:" lines
	api    error
}

// judge applies rules to an update whose objects are stored. It needs no lock.
func (r *Repo) judge(rules rules, who *credential, u refUpdate) *violation {
	branch, isBranch := strings.CutPrefix(u.ref, heads)
	switch {
	case strings.HasPrefix(u.ref, "refs/pull/"):
		return &violation{reason: "deny updating a hidden ref", api: unprocessable("Reference update failed")}
	case r.takeUncertainty():
		return &violation{reason: uncertainWorkflows, api: refuse(http.StatusGatewayTimeout, uncertainWorkflows)}
	case isBranch && rules.protects(branch):
		const rule = "Changes must be made through a pull request."
		return &violation{
			reason: "protected branch hook declined", api: unprocessable(rule),
			remote: fmt.Sprintf("error: GH006: Protected branch update failed for %s.\n\n- %s\n", u.ref, rule),
		}
	case u.new == zeroSHA:
		return r.judgeRulesets(rules.sets, who, u)
	}
	if broken := r.judgeWorkflows(who, u); broken != nil {
		return broken
	}
	if broken := r.judgeSecrets(rules.secrets, u); broken != nil {
		return broken
	}
	broken := r.judgeRulesets(rules.sets, who, u)
	if broken != nil || !isBranch || !rules.signedOnly {
		return broken
	}
	return r.judgeSignatures(u)
}

func (r rules) protects(branch string) bool {
	return slices.ContainsFunc(r.protected, func(pattern string) bool {
		matched, _ := path.Match(pattern, branch)
		return matched || pattern == branch
	})
}

// judgeWorkflows looks at the commits new to the repository. A merge counts
// only for what differs from all its parents. A new branch is also refused for
// a workflow that no branch has at present, though its commits touch none.
func (r *Repo) judgeWorkflows(who *credential, u refUpdate) *violation {
	wording := "refusing to allow a GitHub App to create or update workflow `%s` without `workflows` permission"
	if who.noWorkflows {
		wording = "refusing to allow a Personal Access Token to create or update workflow `%s` without `workflow` scope"
	} else if !who.isIntegration() || who.permissions.allow("workflows", "write") {
		return nil
	}
	listNames := []string{"log", "-z", "-c", "--full-history", "--no-renames", "--name-only", "--format="}
	out := r.git(append(listNames, u.new, "--not", "--all", "--", ".github/workflows")...)
	changed := where(splitNUL(out), func(name string) bool { return name != "" })
	if len(changed) == 0 && u.old == zeroSHA {
		changed = r.outdatedWorkflows(u.new)
	}
	if len(changed) == 0 {
		return nil
	}
	return &violation{reason: fmt.Sprintf(wording, changed[0]), api: notAccessible()}
}

func (r *Repo) outdatedWorkflows(commit string) []string {
	workflows := func(rev string) []Entry { return must(r.lsTree("-r", rev, "--", ".github/workflows")) }
	outdated := workflows(commit)
	if len(outdated) == 0 {
		return nil
	}
	for _, branch := range r.Branches() {
		present := workflows(heads + branch)
		outdated = where(outdated, func(e Entry) bool { return !slices.Contains(present, e) })
	}
	return each(outdated, func(e Entry) string { return e.Path })
}

func (r *Repo) judgeSignatures(u refUpdate) *violation {
	added := strings.Fields(r.git("rev-list", u.new, "--not", "--branches"))
	unsigned := where(added, func(sha string) bool { return !r.isVerified(sha) })
	if len(unsigned) == 0 {
		return nil
	}
	const rule = "Commits must have verified signatures.\n  Found %d violation:\n\n  %s"
	return ruleViolation(u, fmt.Sprintf(rule, len(unsigned), unsigned[0]))
}

// moveRef updates a ref if it still has its old value.
func (r *Repo) moveRef(login string, u refUpdate) error {
	if _, err := r.try("update-ref", u.ref, u.new, u.old); err != nil {
		return unprocessable("Reference update failed")
	}
	r.refMoved(login, u)
	return nil
}

// refMoved tells the world of a push, and brings pull requests up to date.
func (r *Repo) refMoved(login string, u refUpdate) {
	r.activity = append(r.activity, activity{u, r.server.newWideID(), login, r.server.Now()})
	r.emit("push", "", login, object{
		"ref": u.ref, "before": u.old, "after": u.new, "created": u.old == zeroSHA, "deleted": u.new == zeroSHA,
		"pusher": object{"name": login}, "commits": []object{},
	})
	for base := r; base != nil; base = base.parent {
		for _, p := range base.pulls() {
			if p.State == "open" && p.headRepo == r && heads+p.Head == u.ref {
				p.followHead(login)
			}
		}
	}
}

const uncertainWorkflows = "Unable to determine if workflow can be created or updated due to timeout; " +
	"`workflows` scope may be required."

// TimeOutWorkflowChecks refuses the next pushes as GitHub at times does in a large repository.
func (r *Repo) TimeOutWorkflowChecks(pushes int) { r.slowChecks.Store(int64(pushes)) }

func (r *Repo) takeUncertainty() bool { return r.slowChecks.Add(-1) >= 0 }
