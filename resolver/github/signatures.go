package github

import (
	"context"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"
)

// RequiresSignatures reports whether a ruleset or a branch protection demands
// signed commits on a branch. A protection is seen only if the branch exists. Ask
// about a pull request's base too: unsigned commits would block the merge.
func (c *Client) RequiresSignatures(ctx context.Context, branch string) (bool, error) {
	var byRuleset, byProtection bool
	var group errgroup.Group
	group.Go(func() error {
		rules, err := c.activeRules(ctx, branch)
		byRuleset = slices.ContainsFunc(rules, func(rule Rule) bool { return rule.Type == "required_signatures" })
		return unlessUnavailable(err)
	})
	group.Go(func() (err error) {
		byProtection, err = c.protectionRequiresSignatures(ctx, branch)
		return unlessUnavailable(err)
	})
	err := group.Wait()
	return byRuleset || byProtection, explain(err, "read the rules for "+branch, "")
}

// unlessUnavailable passes over a feature that the plan or the server lacks.
func unlessUnavailable(err error) error {
	switch statusOf(err) {
	case http.StatusForbidden, http.StatusNotFound, http.StatusUnprocessableEntity:
		return nil
	}
	return err
}

// protectionRequiresSignatures uses GraphQL, since REST tells only administrators.
func (c *Client) protectionRequiresSignatures(ctx context.Context, branch string) (bool, error) {
	var answer struct {
		Ref struct {
			RefUpdateRule struct{ RequiresSignatures bool }
		}
	}
	err := c.query(ctx, `query($owner: String!, $name: String!, $ref: String!) {
		repository(owner: $owner, name: $name) { ref(qualifiedName: $ref) { refUpdateRule { requiresSignatures } } }
	}`, variables{"ref": "refs/heads/" + branch}, &answer)
	return answer.Ref.RefUpdateRule.RequiresSignatures, err
}
