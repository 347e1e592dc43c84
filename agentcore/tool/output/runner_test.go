package output_test

import (
	"os"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// checkRunner runs a real suite of some 600 tests, of which one in the middle fails.
func checkRunner(t *testing.T, files map[string]string, command string, want ...string) {
	t.Parallel()
	w := tooltest.Env(t, files).Workspace
	result, err := w.Run(t.Context(), workspace.Command{
		Shell: "test", Args: []string{command}, Env: []string{"TOOLS=" + os.Getenv("RESOLVER_TEST_TOOLS")}, MaxOutput: 4000,
	})
	if err != nil {
		t.Fatal(err)
	}
	got, size := output.Of(t.Context(), w, result, output.ForScript(command)), int(result.Omitted)+len(result.Output)
	t.Logf("%d bytes became %d:\n%s", size, len(got), got)
	if len(got) > size/4 || strings.Contains(got, "\x1b") {
		t.Error("the output is not folded, or not stripped")
	}
	for _, part := range append(want, "passing lines]", "[full output: "+result.OutputPath+"]") {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing", part)
		}
	}
}

func TestGoTest(t *testing.T) {
	checkRunner(t, map[string]string{"go.mod": "module demo\n", "demo_test.go": `package demo

import ("strconv"; "testing")

func TestErrors(t *testing.T) {
	for i := range make([]int, 600) {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			if i == 300 { t.Errorf("got 1, want 2") }
		})
	}
}`}, "go test -v -vet=off", "--- FAIL: TestErrors/300", "demo_test.go:8: got 1, want 2", "FAIL\tdemo")
}
