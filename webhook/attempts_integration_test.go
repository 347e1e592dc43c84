//go:build integration

package webhook_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/webhook/internal/pgtest"
)

func TestAllAttemptsAreSteeredAndSurviveARestartOnOneBill(t *testing.T) {
	t.Parallel()
	for name, database := range map[string]func(*testing.T) string{
		"SQLite":     func(*testing.T) string { return "" },
		"PostgreSQL": func(t *testing.T) string { return pgtest.Start(t).URL },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.options.Database = database(t)
			r.Set("attempts", "2")
			attempts := story.Attempts(
				story.ProvenFix("echo $(($1 + $2 * $2 / 2))\n", "2 2 4"), story.ProvenFix(story.Fixed, "2 2 4", "1 5 6"))
			r.model.Model = llmtest.New().ThenAlways(atAQuarter(attempts))
			r.model.closed.Store(true)
			r.start().settle(r.Label())
			eventually(t, "both have edited and are thinking", func() bool { return r.model.thinking.Load() == 2 })
			r.settle(r.Say("/resolver mind the okapi"))
			eventually(t, "the comment is taken", func() bool { return strings.Contains(r.Issue.Comments()[0].Body, "Took ") })
			r.stop()
			r.Set("attempts", "1") // the run keeps what it began with
			r.model.open()
			run := r.start().outcomes("opened", "ignored")[0]

			requests := r.model.Requests()
			if len(requests) != 4 || run.Cost != 1 || r.Repo.Files(r.Repo.Pulls()[0].Head)["add.sh"] != story.Fixed {
				t.Fatalf("%d requests led to %+v", len(requests), run)
			}
			for _, request := range requests[2:] {
				story.Holds(t, fmt.Sprint(request.Messages), "mind the okapi")
			}
			story.Holds(t, r.Issue.Comments()[0].Body, "(chosen) | proven | passes 1 of 1 |", "| proven | passes 1 of 2 |", "$1.00")
			_, page := call(t, http.MethodGet, r.url+"/runs/"+run.ID, "Authorization", "Bearer "+siteToken)
			story.Holds(t, page, "[1] write add.sh", "[2] write add.sh", "Chose attempt", "$1.00")
		})
	}
}

func TestTheDailyBudgetCountsAllAttemptsAndKeepsTheirWork(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.options.DailyBudget = 0.9
	r.Set("attempts", "2")
	var script []llmtest.Step
	for i := range 9 {
		script = append(script, story.Write("add.sh", fmt.Sprintf("# Try %d.\n%s", i, story.Fixed)))
	}
	r.model.Model = llmtest.New().ThenAlways(atAQuarter(story.Attempts(script, script)))
	r.start().settle(r.Label())
	r.outcomes("stopped")
	story.Holds(t, r.lastComment(), "daily budget", "The work so far is on")
	story.Holds(t, r.Repo.Files("resolver/issue-1")["add.sh"], story.Fixed)
	// The fourth call uses up the budget, and the other attempt may have begun a fifth.
	if calls := len(r.model.Requests()); calls < 4 || calls > 5 {
		t.Errorf("%d calls", calls)
	}
}
