package webhook_test

import (
	"net/http"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func settings(lines string) fakegithub.Files {
	return fakegithub.Files{".github/resolver.yml": "check: sh check.sh\n" + lines}
}

func TestByDefaultOnlyTheAppsOwnerIsServed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.options.Accounts, r.options.Workers = nil, 0
	r.start().deliver(r.Label(), http.StatusOK)

	own := r.GitHub.NewRepo("resolver-owner/calc", story.Files())
	own.Grant(fakegithub.Write, story.Maintainer)
	r.app.Install(own.Owner)
	r.settle(own.OpenIssue(story.Reporter, "Bug", "").AddLabel(story.Maintainer, "fix-me"))
	if runs := r.runs(); len(runs) != 1 || runs[0].Repository != own.FullName {
		t.Errorf("the runs are %+v", runs)
	}
}

func TestARepositoryCannotRaiseACeilingOrChooseAnyImage(t *testing.T) {
	t.Parallel()
	for file, want := range map[string][2]string{
		"max-iterations: 500": {"stopped", "max-iterations"},
		"max-cost: 500":       {"stopped", "max-cost"},
		"image: miner":        {"failed", `miner is not one of this server's images ["golang:1.26"]`},
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, settings(file))
			r.options.Images = []string{"golang:1.26"}
			if want[1] == "max-cost" {
				r.options.CostCeiling = 0.2
			} else {
				r.options.IterationsCeiling = 1
			}
			r.start().settle(r.Label())
			story.Holds(t, r.outcomes(want[0])[0].Reason, want[1])
		})
	}
}

func TestTheDailyBudgetLetsFinishedWorkThroughAndStopsTheNextRun(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.options.DailyBudget = 0.4
	r.start().settle(r.Label())
	r.outcomes("opened")
	r.settle(r.Say("/resolver once more"))
	r.outcomes("opened", "stopped")
	story.Holds(t, r.lastComment(), "daily budget")
	r.wantCounts(1, 2)
}

func TestTheOrganisationSuppliesDefaultsThatARepositoryOverrides(t *testing.T) {
	t.Parallel()
	r := newRig(t, settings("pr-type: branch"))
	r.GitHub.NewRepo("acme/.github", settings("label: robot\npr-type: ready"))
	r.start().settle(r.Issue.AddLabel(story.Maintainer, "robot"))
	r.outcomes("pushed")
	r.deliver(r.Label(), http.StatusOK)
}
