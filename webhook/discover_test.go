package webhook_test

import (
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

func TestAFoundRecipeIsRememberedUntilItStopsWorking(t *testing.T) {
	t.Parallel()
	r := newRig(t, story.Undetectable())
	propose := func(request llm.Request) (llm.Response, error) {
		response, err := story.Propose(story.HiddenSetup, story.HiddenCheck)(request)
		response.Cost = 0.5
		return response, err
	}
	search := llmtest.New(propose, llmtest.Call("finish", map[string]any{"reason": "The tool is gone."}))
	r.model.ThenAlways(story.Searching(search, byTurn(story.Fix()...)))
	fixAnother := func() *fakegithub.Issue {
		issue := r.Repo.OpenIssue(story.Reporter, "add subtracts", "Again.")
		r.settle(issue.AddLabel(story.Maintainer, "fix-me"))
		return issue
	}

	r.start().settle(r.Label())
	if cost := r.outcomes("opened")[0].Cost; cost < 0.5 {
		t.Errorf("the server counts $%g", cost)
	}

	r.stop()
	r.start()
	fixAnother()
	r.outcomes("opened", "opened")
	for _, pull := range r.Repo.Pulls() {
		story.Holds(t, pull.Body, `setup: "sh tools/prepare"`)
	}
	if calls := len(search.Requests()); calls != 1 {
		t.Errorf("%d calls", calls)
	}

	r.Repo.Commit(story.Maintainer, "main", "Break the set-up", fakegithub.Files{"tools/prepare": "exit 3"})
	issue := fixAnother()
	r.outcomes("opened", "opened", "opened")
	story.Holds(t, issue.Comments()[0].Body, "was dropped", "exit status 3", "The tool is gone")
	known, err := r.database().Recipe(t.Context(), "acme", "calc")
	if err != nil || known != (record.Discovered{}) {
		t.Errorf("%+v, %v", known, err)
	}
}
