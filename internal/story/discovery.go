package story

import (
	"context"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

// The commands that Undetectable needs.
const (
	HiddenSetup = "sh tools/prepare"
	HiddenCheck = `for t in tests/*.t; do sh "$t"; done`
)

// Undetectable takes the check setting away, and adds tests that no detected recipe runs.
func Undetectable() fakegithub.Files {
	return fakegithub.Files{
		".github/resolver.yml": "",
		"tools/prepare":        "echo 2 > expected.built\n",
		"tests/zero.t": "echo 1..1\n" +
			`test "$(sh add.sh 2 0)" = "$(cat expected.built)" && echo ok 1 - zero || { echo not ok 1 - zero; exit 1; }`,
	}
}

// Propose is a step that ends the search for a recipe.
func Propose(setup, check string) llmtest.Step {
	return llmtest.Call("finish", map[string]any{"setup": setup, "check": check})
}

// Searching answers the search for a recipe with one model, and all else with a step, as they may run side by side.
func Searching(search *llmtest.Model, otherwise llmtest.Step) llmtest.Step {
	return func(request llm.Request) (llm.Response, error) {
		if strings.HasPrefix(request.System, "You find out how") {
			return search.Complete(context.Background(), request)
		}
		return otherwise(request)
	}
}
