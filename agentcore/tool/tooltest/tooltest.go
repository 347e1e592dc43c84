// Package tooltest calls tools in tests, as a conversation would.
package tooltest

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/workspacetest"
)

// Arguments are those of one call.
type Arguments map[string]any

// Env returns a local workspace that holds files, by path, and a *secret.Registry that is empty.
func Env(t testing.TB, files map[string]string) tool.Env {
	t.Helper()
	w := workspacetest.Local(t)
	for path, content := range files {
		if err := w.WriteFile(t.Context(), path, []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	return tool.Env{Workspace: w, Secrets: secret.NewRegistry()}
}

// CloseAfter closes the tools when the test ends.
func CloseAfter(t testing.TB, tools ...tool.Tool) {
	for _, each := range tools {
		if closer, ok := each.(io.Closer); ok {
			t.Cleanup(func() { closer.Close() })
		}
	}
}

// Bind checks a call, and fails the test if it is refused.
func Bind(t testing.TB, called tool.Tool, arguments Arguments) tool.Invocation {
	t.Helper()
	encoded, err := json.Marshal(arguments)
	if err != nil {
		t.Fatal(err)
	}
	invocation, err := called.Bind(string(encoded))
	if err != nil {
		t.Fatal(err)
	}
	return invocation
}

// Call binds and executes a call.
func Call(t testing.TB, called tool.Tool, arguments Arguments) tool.Observation {
	t.Helper()
	observation, err := Bind(t, called, arguments).Execute(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return observation
}

// Succeeds checks that a call is no error and that its text holds want.
func Succeeds(t testing.TB, called tool.Tool, arguments Arguments, want string) tool.Observation {
	t.Helper()
	return expect(t, Call(t, called, arguments), false, want)
}

// Fails checks that a call is an error whose text holds want.
func Fails(t testing.TB, called tool.Tool, arguments Arguments, want string) tool.Observation {
	t.Helper()
	return expect(t, Call(t, called, arguments), true, want)
}

func expect(t testing.TB, got tool.Observation, isError bool, want string) tool.Observation {
	t.Helper()
	if got.IsError != isError || !strings.Contains(got.Text, want) {
		t.Fatalf("got IsError=%t and the text\n%.3000s\nwant IsError=%t and %q", got.IsError, got.Text, isError, want)
	}
	return got
}
