package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v66/github"
)

// CancelWorkflowRun asks Actions to cancel a run, and reports false if it is
// over already. A token that was given beside an App's credentials is the
// workflow's own and is used here, so that no App needs the right to do this.
func (c *Client) CancelWorkflowRun(ctx context.Context, id int64) (bool, error) {
	if h := c.host; h.app != nil && h.token != "" {
		workflow := &Host{endpoints: h.endpoints, network: h.network, token: h.token}
		c = workflow.Client(Access{Owner: c.owner, Name: c.name})
	}
	err := c.post(repeatable(ctx), nil, nil, "actions/runs/%d/cancel", id)
	if status := statusOf(err); status == http.StatusConflict || status == http.StatusNotFound {
		return false, nil
	}
	if _, accepted := errors.AsType[*gh.AcceptedError](err); accepted {
		return true, nil
	}
	return err == nil, explain(err, fmt.Sprintf("cancel workflow run %d", id), "actions: write")
}
