package github

import (
	"context"
	"fmt"
)

// State is where an issue or pull request stands.
type State string

// Only a pull request can be Merged.
const (
	Open   State = "open"
	Closed State = "closed"
	Merged State = "merged"
)

// StateOf names the state of an issue or pull request.
func StateOf(closed, merged bool) State {
	switch {
	case merged:
		return Merged
	case closed:
		return Closed
	}
	return Open
}

const stateQuery = `query($owner: String!, $name: String!, $number: Int!) {
	repository(owner: $owner, name: $name) { issueOrPullRequest(number: $number) {
		... on Issue { closed } ... on PullRequest { closed merged }
	} }
}`

// State reads the state of an issue or pull request as it is now.
func (c *Client) State(ctx context.Context, number int) (State, error) {
	var answer struct {
		IssueOrPullRequest *struct{ Closed, Merged bool }
	}
	err := c.query(ctx, stateQuery, variables{"number": number}, &answer)
	node := answer.IssueOrPullRequest
	err = present(node, err)
	if err != nil {
		return "", explain(err, "read "+c.describe(number), "issues: read")
	}
	return StateOf(node.Closed, node.Merged), nil
}

// IsRunning reports whether a workflow run has yet to end.
func (c *Client) IsRunning(ctx context.Context, id int64) (bool, error) {
	run, _, err := c.rest.Actions.GetWorkflowRunByID(ctx, c.owner, c.name, id)
	if err != nil {
		return false, explain(err, fmt.Sprintf("read workflow run %d", id), "actions: read")
	}
	return run.GetStatus() != "completed", nil
}
