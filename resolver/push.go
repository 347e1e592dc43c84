package resolver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/checkout"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

func (r *run) parents() []string { return slices.Concat([]string{r.task.Parent}, r.task.Merged) }

// push makes the same commit whenever it is repeated, also in a resumed run.
func (r *run) push(ctx context.Context, branch Branch, tree, message string, parents []string) error {
	if branch.Name == r.Trigger.DefaultBranch {
		return errors.New("the bot never pushes to the default branch")
	}
	if r.pushed = parents[0]; len(parents) == 1 && tree == r.tree(r.pushed) {
		return r.writer.Push(ctx, r.pushed, branch.Name, branch.Head)
	}
	rules := r.rulesFor(ctx, branch.Name)
	if rules.Has(github.RuleNoForcePush) {
		parents = r.keeping(branch.Head, parents)
	}
	message = r.fitMessage(rules, message)
	commit, err := r.git.WriteCommit(checkout.Commit{
		Tree: tree, Parents: parents, Message: message + "\n", Time: r.Log.Since(0)[0].Time,
		Author: checkout.Person{Name: r.identity.Name, Email: r.identity.Email},
	})
	if err == nil {
		r.pushed, err = r.pushNew(ctx, commit, branch)
	}
	return err
}

// keeping returns parents for a commit that follows head instead of replacing it.
func (r *run) keeping(head string, parents []string) []string {
	switch commit, err := r.git.Commit(head); {
	case err != nil || slices.Contains(parents, head):
		return parents
	case len(commit.Parents) > 0 && commit.Parents[0] == parents[0]:
		return slices.Concat([]string{head}, parents[1:])
	}
	return slices.Concat(parents, []string{head})
}

func (r *run) pushFailed(ctx context.Context, done *result, outcome Outcome, err error) (Outcome, error) {
	if checkout.RefusalOf(err) == checkout.RefusedSecret {
		return r.withholdSecret(ctx, done, err)
	}
	r.noticePatch()
	err = withRemedy(err)
	outcome.Kind, outcome.Reason = report.Failed, strings.TrimPrefix(outcome.Reason+"; the push failed: "+err.Error(), "; ")
	return outcome, err
}

var remedies = map[checkout.Refusal]string{
	checkout.RefusedToken:      "the token cannot push: check that it has not expired and has the permission contents: write",
	checkout.RefusedPermission: "the token cannot push: give it the permission contents: write",
	checkout.RefusedWorkflows:  "the token may not change workflows: use an App or a token with that permission",
	checkout.RefusedProtection: "a rule protects the branch: let the bot push to it",
	checkout.RefusedSignature:  "commits must be signed, which takes an App or the Actions token",
}

// withRemedy adds to a refused push what the maintainer can do about it.
func withRemedy(err error) error {
	if remedy := remedies[checkout.RefusalOf(err)]; remedy != "" {
		return fmt.Errorf("%s (%w)", remedy, err)
	}
	return err
}

func (r *run) noticePatch() { r.notice("%s", r.patchPlace()) }

func (r *run) patchPlace() string {
	where := "on the machine that ran the bot"
	if r.LogURL != "" {
		where = fmt.Sprintf("and with [the run](%s)", r.LogURL)
	}
	return fmt.Sprintf("The change and the log are kept in %s of the state folder, %s.", code(state.RunPath(r.ID)), where)
}
