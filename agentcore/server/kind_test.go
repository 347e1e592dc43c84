//go:build !integration

package server_test

import "github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"

// kind lets the default tests pass where no sandbox can start.
const kind = sandbox.None
