//go:build integration

package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func TestTheActionChoosesByVerdictThenByTheOthersTestsThenByTheDiff(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{".github/resolver.yml": "check: sh check.sh\nattempts: 5\n"})
	const best = "# Add.\n" + story.Fixed
	env, model := hosted(t, llm.Chat)
	model.ThenAlways(story.Attempts(
		story.Fix(), // the smallest diff, but only checked
		story.ProvenFix("echo $(($1 + $2 * $2 / 2))\n", "2 2 4"), // the smallest proven one, but wrong
		story.ProvenFix(best, "2 2 4", "1 5 6"),
		story.ProvenFix("# One.\n# Two.\n# Three.\n"+story.Fixed, "3 3 6"),
		[]llmtest.Step{llmtest.Call("finish", map[string]string{"summary": "Unclear.", "question": "Which | shell?"})},
	))
	state := fakegithub.Env{"RESOLVER_STATE_DIR": string(s.Folder)}
	program(t, "action", s.Label().ActionEnv(s.Repo.ActionsToken()), env, state).exits(0)

	pull := s.Repo.Pulls()[0]
	if files := s.Repo.Files(pull.Head); files["add.sh"] != best || pull.Draft {
		t.Errorf("the pull request has %q", files)
	}
	summary := s.Issue.Comments()[0].Body
	story.Holds(t, summary, "5 attempts, with $1.00", "(chosen) | proven | passes 2 of 2 | +6 −1 |",
		"| proven | passes 1 of 3 |", "| proven | passes 3 of 3 |", "| checked | not run | +1 −1 |",
		`| asked: Which \| shell? |`, fmt.Sprint("<sub>", len(model.Requests()), " steps"))
	log := program(t, "log|last", state).exits(0).stdout.String()
	finished := regexp.MustCompile(`\[\d\] finish\n(.*\n)?\s+│ Received`).FindAllString(log, -1)
	if len(finished) != 5 || !strings.Contains(log, "Chose attempt") {
		t.Error(log)
	}
}
