//go:build integration

package ship

import (
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

// caller is a workflow written for OpenHands, with its uses line changed.
const caller = `
on:
  issues: {types: [labeled]}
  issue_comment: {types: [created]}
permissions: {contents: write, pull-requests: write, issues: write}
jobs:
  call:
    uses: ` + repository + "/" + reusable + `@main
    with:
      macro: ${{ vars.OPENHANDS_MACRO || '@openhands-agent' }}
      max_iterations: ${{ fromJson(vars.OPENHANDS_MAX_ITER || '50') }}
      base_container_image: ${{ vars.OPENHANDS_BASE_CONTAINER_IMAGE || '' }}
      LLM_MODEL: anthropic/claude-sonnet-4-20250514
    secrets:
      PAT_TOKEN: ${{ secrets.PAT_TOKEN }}
      PAT_USERNAME: ${{ secrets.PAT_USERNAME }}
      LLM_API_KEY: ${{ secrets.LLM_API_KEY }}
      LLM_BASE_URL: ${{ secrets.LLM_BASE_URL }}
`

func TestAWorkflowForOpenHandsNeedsOnlyItsUsesLineChanged(t *testing.T) {
	t.Parallel()
	for name, ask := range map[string]func(*story.Story) *fakegithub.Event{
		"label": func(s *story.Story) *fakegithub.Event {
			return s.Issue.AddLabel(story.Maintainer, "fix-me-experimental")
		},
		"macro":      func(s *story.Story) *fakegithub.Event { return s.Say("Please look at this, @openhands-agent") },
		"experiment": func(s *story.Story) *fakegithub.Event { return s.Say("@openhands-agent-exp") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := story.In(t, fakegithub.RepoSpec{Name: "acme/calc", Files: fakegithub.Files{
				"add.sh": story.Buggy, ".openhands/setup.sh": "echo ready >~/set-up\n", ".openhands_instructions": "Indent with tabs.",
				".openhands/pre-commit.sh": "grep -q ready ~/set-up && test $(sh add.sh 2 2) = 4\n", ".openhands/microagents/repo.md": "Sums are in add.sh.",
			}})
			s.Repo.Commit(story.Maintainer, "develop", "Start the next version", fakegithub.Files{"VERSION": "2"})
			env := model(t, func(request llm.Request) (llm.Response, error) {
				story.Holds(t, request.System+request.Messages[0].Text, "Indent with tabs.", "Sums are in add.sh.")
				return story.Bash("true")(request)
			})
			secrets := fakegithub.Env{"LLM_API_KEY": env["LLM_API_KEY"], "LLM_BASE_URL": env["LLM_BASE_URL"]}
			r := newRunner(t, tag)
			r.publish(tag)
			log, _ := r.run(s, caller, ask(s), secrets, "--var=TARGET_BRANCH=develop")
			if pull := wantFix(t, s, log); pull.Base != "develop" || !pull.Draft {
				t.Errorf("%+v", pull)
			}
			story.Holds(t, log, "proof=unverified") // the hook runs no test
			story.Holds(t, sh(t, r.kept, "ls artifact/*"), "events.jsonl", "change.patch")
		})
	}
}
