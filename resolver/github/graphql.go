package github

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strings"
)

type variables = map[string]any

type graphQLError struct{ Type, Message string }

// graphQL runs a query, or a mutation that is safe to repeat. Whatever data came
// is decoded even when errors came with it.
func (c *Client) graphQL(ctx context.Context, query string, vars variables, result any) error {
	request := struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables,omitempty"`
	}{query, vars}
	data, err := retry(ctx, func() (json.RawMessage, bool, error) {
		var answer struct {
			Data   json.RawMessage
			Errors []graphQLError
		}
		err := call(repeatable(ctx), c.rest, http.MethodPost, c.host.endpoints.GraphQL, request, &answer)
		if err != nil {
			return nil, false, err
		}
		failure := worstOf(answer.Errors)
		return answer.Data, uncertain(failure), failure
	})
	if result != nil && data != nil {
		if err := json.Unmarshal(data, result); err != nil {
			return err
		}
	}
	return err
}

// query runs a query that takes the repository as $owner and $name.
func (c *Client) query(ctx context.Context, query string, vars variables, repository any) error {
	all := variables{"owner": c.owner, "name": c.name}
	maps.Copy(all, vars)
	return c.graphQL(ctx, query, all, &struct{ Repository any }{repository})
}

// worstOf gives a 404 only if nothing else went wrong.
func worstOf(errs []graphQLError) error {
	var worst error
	for _, e := range errs {
		worst = &Error{Status: e.status(), Message: e.Message}
		if e.status() != http.StatusNotFound {
			break
		}
	}
	return worst
}

func (e graphQLError) status() int {
	switch {
	case e.Type == "NOT_FOUND":
		return http.StatusNotFound
	case e.Type == "FORBIDDEN" || e.Type == "INSUFFICIENT_SCOPES":
		return http.StatusForbidden
	case e.Type == "SERVICE_UNAVAILABLE", e.Type == "INTERNAL", strings.HasPrefix(e.Message, "Something went wrong"):
		return http.StatusBadGateway // how a query that timed out is reported
	}
	return http.StatusUnprocessableEntity
}

// connection is a GraphQL list, or the pages of one that have been read so far.
type connection[T any] struct {
	Nodes    []*T
	PageInfo struct {
		HasNextPage bool
		EndCursor   *string
	}
}

const pageInfoFields = `pageInfo { hasNextPage endCursor }`

// add appends the next page. Several lists are paged by one query, so a list
// that has ended keeps its cursor and goes on getting empty pages.
func (c *connection[T]) add(page connection[T]) {
	c.Nodes = append(c.Nodes, page.Nodes...)
	c.PageInfo.HasNextPage = page.PageInfo.HasNextPage && len(page.Nodes) > 0
	if page.PageInfo.EndCursor != nil {
		c.PageInfo.EndCursor = page.PageInfo.EndCursor
	}
}

// convert maps the nodes of a list, leaving out those that GitHub hid as null.
func convert[T, U any](c connection[T], f func(*T) U) []U {
	var all []U
	for _, node := range c.Nodes {
		if node != nil {
			all = append(all, f(node))
		}
	}
	return all
}
