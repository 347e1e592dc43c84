package resolver_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

func priced(dollars float64, step llmtest.Step) llmtest.Step {
	return func(request llm.Request) (llm.Response, error) {
		response, err := step(request)
		response.Cost = dollars
		return response, err
	}
}

// searchAndFix runs a fix whose search for a recipe has a model of its own.
func searchAndFix(s *story.Story, e *fakegithub.Event, search *llmtest.Model, adjust func(*resolver.Request)) story.Run {
	model := llmtest.New().ThenAlways(story.Searching(search, priced(0.1, fixByTurn)))
	return s.RunWith(s.T.Context(), e, model, adjust)
}

func TestAModelFindsARecipeThatCountsOnceItHasRun(t *testing.T) {
	t.Parallel()
	s := story.New(t, story.Undetectable())
	s.Set("secrets", "DB_PASS=correct-horse")
	setup := `test -z "$DB_PASS" && ` + story.HiddenSetup
	search := llmtest.New(
		priced(0.01, story.Bash(`echo "secret=$DB_PASS."; cat add.sh; `+story.HiddenSetup)),
		priced(0.01, story.Propose("", story.HiddenCheck)), // what the model did in its own shell does not count
		priced(0.01, story.Propose("", "sh tests/zero.t >/dev/null || true")),
		priced(0.01, story.Propose(setup, story.HiddenCheck)),
	)
	run := searchAndFix(s, s.Label(), search, asIs).Want(record.Opened)

	seen := story.Run{Model: search}.Seen()
	story.Holds(t, seen, "secret=.", story.Buggy, "no test passed in its check", "succeeds even without")
	story.Lacks(t, seen, "add subtracts", "prints 0", "correct-horse")
	if run.Proof != proof.Checked || math.Abs(run.Cost-0.34) > 1e-9 {
		t.Errorf("%s for $%g", run.Proof, run.Cost)
	}
	story.Holds(t, run.Summary(s.Issue), "$0.34")
	wantFiles(t, s, issueBranch, story.Undetectable(), fixedFile, fakegithub.Files{"README": "a\n"})

	// Pasted, the settings do without a search.
	_, rest, _ := strings.Cut(s.Repo.Pulls()[0].Body, "```yaml\n")
	settings, _, _ := strings.Cut(rest, "```")
	pasted := story.New(t, story.Undetectable(), fakegithub.Files{".github/resolver.yml": settings})
	if run := pasted.Run(pasted.Label(), story.Fix()...).Want(record.Opened); run.Proof != proof.Checked {
		t.Errorf("%s with %q", run.Proof, settings)
	}
}

func TestTheSearchForARecipeStopsAtAFifthOfMaxCost(t *testing.T) {
	t.Parallel()
	s := story.New(t, story.Undetectable())
	s.Set("max-cost", "2")
	calls := 0
	search := llmtest.New().ThenAlways(func(request llm.Request) (llm.Response, error) {
		calls++
		return priced(0.099, story.Bash(fmt.Sprint("echo ", calls)))(request)
	})
	run := searchAndFix(s, s.Label(), search, asIs).Want(record.Opened)
	story.Holds(t, run.Summary(s.Issue), "search for a set-up and a check ended", "limit of")
	if run.Proof != proof.Unverified || calls != 4 {
		t.Errorf("%s after %d calls", run.Proof, calls)
	}
}

func TestAResumedRunDoesNotPayForTheRecipeAgain(t *testing.T) {
	t.Parallel()
	s := story.New(t, story.Undetectable())
	s.Pipeline.DryRun = true
	labeled, search := s.Label(), llmtest.New(story.Propose(story.HiddenSetup, story.HiddenCheck))
	files := &mortalStore{}
	events := searchAndFix(s, labeled, search, func(request *resolver.Request) { request.Checkpoint = files }).Log.Since(0)
	found := slices.IndexFunc(events, func(e event.Event) bool {
		_, is := record.Read[record.Discovered](e)
		return is
	})
	s.Pipeline.DryRun, search = false, llmtest.New()
	resumed := searchAndFix(s, labeled, search, func(request *resolver.Request) {
		request.Log, request.Checkpoint = event.NewLog(nil, slices.Clone(events[:found])), files
	})
	if resumed.Proof != proof.Checked || len(search.Requests()) > 0 {
		t.Errorf("%s after %d calls", resumed.Proof, len(search.Requests()))
	}
}

func TestNoModelLooksForARecipeWhereItIsNotWanted(t *testing.T) {
	t.Parallel()
	for name, files := range map[string]fakegithub.Files{
		"no tests":                    {".github/resolver.yml": ""},
		"the check is set":            {".github/resolver.yml": "check: exit 1", "tests/a.t": ""},
		"the set-up is set and fails": {".github/resolver.yml": "setup: exit 1", "tests/a.t": ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, search := story.New(t, files), llmtest.New()
			run := searchAndFix(s, s.Label(), search, asIs).Want(record.Opened)
			if run.Proof != proof.Unverified || len(search.Requests()) > 0 {
				t.Errorf("%s after %d calls", run.Proof, len(search.Requests()))
			}
		})
	}
	t.Run("a review", func(t *testing.T) {
		t.Parallel()
		s := story.New(t, story.Undetectable())
		pull := personsPull(s, fakegithub.Files{"a": "1"})
		run := s.Run(command(pull, "/resolver review"), story.Bash("true"), finishReview("Fine.")).Want(record.Reviewed)
		if calls := len(run.Model.Requests()); calls != 2 {
			t.Errorf("%d calls", calls)
		}
	})
}
