package workspacetest

import (
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// Local returns a local workspace on an empty folder, which is closed when the test ends.
func Local(t testing.TB, options ...workspace.LocalOption) *workspace.Local {
	t.Helper()
	w, err := workspace.NewLocal(t.TempDir(), options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w
}
