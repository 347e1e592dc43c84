package resolver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/checkout"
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
	commit, err := r.git.WriteCommit(checkout.Commit{
		Tree: tree, Parents: parents, Message: message + "\n", Time: r.Log.Since(0)[0].Time,
		Author: checkout.Person{Name: r.identity.Name, Email: r.identity.Email},
	})
	if err == nil {
		r.pushed, err = r.pushNew(ctx, commit, branch)
	}
	return err
}

func (r *run) pushFailed(outcome Outcome, err error) (Outcome, error) {
	r.noticePatch()
	err = withRemedy(err)
	outcome.Kind, outcome.Reason = report.Failed, strings.TrimPrefix(outcome.Reason+"; the push failed: "+err.Error(), "; ")
	return outcome, err
}

// withRemedy adds to a refused push what the maintainer can do about it.
func withRemedy(err error) error {
	refused, ok := errors.AsType[*checkout.RefusedError](err)
	if !ok {
		return err
	}
	remedy := map[checkout.Refusal]string{
		checkout.RefusedPermission: "the token cannot push: give it the permission contents: write",
		checkout.RefusedWorkflows:  "the token may not change workflows: use an App or a token with that permission",
		checkout.RefusedProtection: "a rule protects the branch: let the bot push to it",
		checkout.RefusedSignature:  "commits must be signed, which takes an App or the Actions token",
	}[refused.Cause]
	if remedy == "" {
		return err
	}
	return fmt.Errorf("%s (%w)", remedy, err)
}

func (r *run) noticePatch() { r.notice("%s", r.patchPlace()) }

func (r *run) patchPlace() string {
	where := "on the machine that ran the bot"
	if r.LogURL != "" {
		where = fmt.Sprintf("and with [the run](%s)", r.LogURL)
	}
	return fmt.Sprintf("The change and the log are kept in %s of the state folder, %s.", code(state.RunPath(r.ID)), where)
}
