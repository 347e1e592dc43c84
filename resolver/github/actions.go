package github

import (
	"context"
	"net/http"
)

// ActionsMayOpenPullRequests reads the repository's setting for the Actions
// token. GitHub tells only administrators.
func (c *Client) ActionsMayOpenPullRequests(ctx context.Context) (bool, error) {
	var setting struct {
		May bool `json:"can_approve_pull_request_reviews"`
	}
	err := call(ctx, c.rest, http.MethodGet, "repos/"+c.FullName()+"/actions/permissions/workflow", nil, &setting)
	return setting.May, explain(err, "read the Actions settings of "+c.FullName(), "administration: read")
}
