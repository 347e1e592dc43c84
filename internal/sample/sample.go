// Package sample is a small repository with a bug, an issue about it and a
// scripted model that fixes it. The demo shows it and the tests build on it.
package sample

import (
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
)

// The issue.
const (
	Title = "Median is wrong for an even number of values"
	Body  = "`Median([]float64{1, 2, 3, 4})` returns 3. I expected 2.5."
)

const (
	buggy = `// Package stats computes simple statistics.
package stats

import "slices"

// Median returns the middle of values, which must not be empty.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[len(sorted)/2]
}
`
	oldTest = `package stats

import "testing"

func TestMedianOfOdd(t *testing.T) {
	if got := Median([]float64{3, 1, 2}); got != 2 {
		t.Errorf("got %v, want 2", got)
	}
}
`
	newTest = oldTest + `
func TestMedianOfEven(t *testing.T) {
	if got := Median([]float64{1, 2, 3, 4}); got != 2.5 {
		t.Errorf("got %v, want 2.5", got)
	}
}
`
	wrongLine = "return sorted[len(sorted)/2]"
	rightLine = "return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2"
)

// Files returns the repository with its bug.
func Files() map[string]string {
	const module = "module example.com/stats\n\ngo 1.23\n"
	return map[string]string{"go.mod": module, "stats.go": buggy, "stats_test.go": oldTest}
}

// Fixed returns the repository as Fix leaves it.
func Fixed() map[string]string {
	files := Files()
	files["stats.go"], files["stats_test.go"] = strings.Replace(buggy, wrongLine, rightLine, 1), newTest
	return files
}

// Fix returns the steps of a model that reproduces the bug and fixes it.
func Fix() []llmtest.Step {
	return []llmtest.Step{
		llmtest.Call("read", map[string]any{"path": "stats.go"}),
		llmtest.Together(
			llmtest.Call("write", map[string]any{"path": "stats_test.go", "content": newTest}),
			llmtest.Call("bash", map[string]any{"command": "go test ./..."}),
		),
		llmtest.Call("edit", map[string]any{
			"path": "stats.go", "edits": []map[string]string{{"old": wrongLine, "new": rightLine}},
		}),
		llmtest.Call("finish", map[string]any{
			"title":        "Average the two middle values in Median",
			"summary":      "`Median` took the upper of the two middle values when their number is even. It now averages them.",
			"test_command": "go test -run TestMedianOfEven ./...",
		}),
	}
}
