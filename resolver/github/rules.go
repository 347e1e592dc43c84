package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	gh "github.com/google/go-github/v66/github"
	"golang.org/x/sync/errgroup"
)

// RequiresSignatures reports whether a ruleset or a branch protection demands
// signed commits on a branch. A protection is seen only if the branch exists. Ask
// about a pull request's base too: unsigned commits would block the merge.
func (c *Client) RequiresSignatures(ctx context.Context, branch string) (bool, error) {
	var byRuleset, byProtection bool
	var group errgroup.Group
	group.Go(func() (err error) {
		byRuleset, err = c.rulesetRequiresSignatures(ctx, branch)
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

func (c *Client) rulesetRequiresSignatures(ctx context.Context, branch string) (bool, error) {
	type rule struct{ Type string } // go-github fails on rule types newer than itself
	rules, err := allPages(func(page gh.ListOptions) (rules []rule, resp *gh.Response, err error) {
		path := fmt.Sprintf("repos/%s/rules/branches/%s?per_page=%d&page=%d", c.FullName(), url.PathEscape(branch), page.PerPage, max(page.Page, 1))
		req, err := c.rest.NewRequest(http.MethodGet, path, nil)
		if err == nil {
			resp, err = c.rest.Do(ctx, req, &rules)
		}
		return rules, resp, err
	})
	return slices.Contains(rules, rule{"required_signatures"}), err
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
