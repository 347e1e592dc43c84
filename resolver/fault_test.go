//go:build integration

package resolver_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/llm/provider"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// overTheWire gives the fixing model through a provider's API, with faults.
func overTheWire(ctx context.Context, t *testing.T, api llm.API, faults ...fakemodel.Fault) *llmtest.Model {
	server := fakemodel.Start(llmtest.New().ThenAlways(fixByTurn))
	t.Cleanup(server.Close)
	server.Inject(faults...)
	spec := server.Spec(api)
	spec.RetrySeconds, spec.StallSeconds = 3, 10
	model, err := provider.Open(spec)
	if err != nil {
		t.Fatal(err)
	}
	return llmtest.New().ThenAlways(func(request llm.Request) (llm.Response, error) { return model.Complete(ctx, request) })
}

func TestBreakingEachCallAndRunningAgainEndsInOnePullRequest(t *testing.T) {
	t.Parallel()
	whole := story.New(t)
	whole.RunWith(t.Context(), whole.Label(), llmtest.New().ThenAlways(fixByTurn), asIs).Want(record.Opened)

	// The cases mostly wait between retries, so more run at once than there are cores.
	var cases errgroup.Group
	cases.SetLimit(16)
	defer cases.Wait() //nolint:errcheck // the cases report to t
	try := func(name string, api llm.API, gitHub *fakegithub.Fault, model ...fakemodel.Fault) {
		cases.Go(func() error {
			t.Run(name, func(t *testing.T) { breakAndRunAgain(t, api, gitHub, model) })
			return nil
		})
	}
	random := rand.New(rand.NewPCG(4, 4))
	for _, after := range []bool{false, true} {
		for _, lasting := range []bool{false, true} {
			times := map[bool]int{false: 1, true: 50}[lasting]
			for call := range len(whole.GitHub.Requests()) {
				fault := fakegithub.Fault{Nth: call + 1, After: after, Times: times, Drop: random.IntN(3) == 0}
				if !fault.Drop {
					fault.Status = []int{http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout}[random.IntN(3)]
				}
				try(fmt.Sprintf("GitHub call %d, after %t, lasting %t", call+1, after, lasting), fakemodel.APIs()[random.IntN(4)], &fault)
			}
			for call := range 3 {
				fault := []fakemodel.Fault{{Kind: llm.Unavailable, After: after}, {Break: true, After: after}}[random.IntN(2)]
				faults := append(make([]fakemodel.Fault, call), slices.Repeat([]fakemodel.Fault{fault}, times)...)
				try(fmt.Sprintf("model call %d, after %t, lasting %t", call+1, after, lasting), fakemodel.APIs()[random.IntN(4)], nil, faults...)
			}
		}
	}
}

func breakAndRunAgain(t *testing.T, api llm.API, gitHub *fakegithub.Fault, model []fakemodel.Fault) {
	s := story.New(t)
	labeled, mend := s.Label(), func() {}
	if gitHub != nil {
		mend = s.GitHub.Inject(*gitHub).Remove
	}
	first := s.RunWith(t.Context(), labeled, overTheWire(t.Context(), t, api, model...), asIs)
	if delivered := first.Kind == record.Opened; delivered && len(s.Repo.Pulls()) != 1 || !delivered && first.Succeeded() {
		t.Errorf("the first run claims %v", first.Outcome)
	}
	mend()
	second := s.RunWith(t.Context(), labeled, overTheWire(t.Context(), t, api), asIs)

	wantFiles(t, s, issueBranch, fixedFile, fakegithub.Files{"README": "a\n"})
	commits := s.Repo.Log("main.." + issueBranch)
	if !second.Succeeded() || len(s.Repo.Pulls()) != 1 || len(commits) != 1 || strings.Contains(commits[0].Message, "skip ci") {
		t.Errorf("after %v and %v: %d pull requests, commits %+v", first.Outcome, second.Outcome, len(s.Repo.Pulls()), commits)
	}
	second.Summary(s.Issue)
	if len(s.Issue.Comments()) > 1 {
		first.Summary(s.Issue)
	}
	if comments := len(s.Issue.Comments()); comments > 2 {
		t.Errorf("%d comments for two runs", comments)
	}
}
