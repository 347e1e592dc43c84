//go:build integration

package resolver_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

const ciPath = ".github/workflows/ci.yml"

func ciWith(steps ...string) string {
	return "on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v4\n" +
		"      - run: " + strings.Join(steps, "\n      - run: ") + "\n"
}

// twoRecipes has CI's recipe, and that of a package.json, whose check needs its own set-up and none of CI's.
func twoRecipes(install, test string, gates ...string) fakegithub.Files {
	return fakegithub.Files{
		".github/resolver.yml": "",
		ciPath:                 ciWith(append([]string{"sh install.sh", "sh test.sh"}, gates...)...),
		"install.sh":           install,
		"test.sh":              test,
		"Makefile":             "lint:\n\t! grep -q TODO add.sh\n",
		"package.json": `{"name": "calc", "scripts": {"prepare": "touch by-npm",
			"test": "test -e by-npm && test ! -e by-ci && sh check.sh"}}`,
	}
}

func TestTheRecipeOfCIIsUsedAndAPullRequestCannotSwapIt(t *testing.T) {
	t.Parallel()
	s := story.New(t, twoRecipes(`echo ran >> "$HOME/set-ups"`, "sh check.sh", "make lint"))
	run := s.Run(s.Label(), fixAfter(story.Bash(`echo "set-ups: $(cat ~/set-ups)."`))...).Want(record.Opened)
	story.Holds(t, run.Seen(), "sh test.sh", "make lint", "set-ups: ran.")
	story.Lacks(t, run.Summary(s.Issue), "passed over")

	pull := personsPull(s, fakegithub.Files{ciPath: ciWith("sh swapped-install.sh", "sh swapped-test.sh")})
	run = s.Run(command(pull, "/resolver fix add"), story.Write("add.sh", story.Fixed), finishThreads())
	evidence, _ := record.Last[record.Proof](run.Want(record.Updated).Log)
	if evidence.Verdict != proof.Checked || !strings.Contains(evidence.Runs[0].Command, "sh test.sh") {
		t.Errorf("%+v", evidence)
	}
}

func TestARecipeThatDoesNotWorkIsPassedOver(t *testing.T) {
	t.Parallel()
	for why, files := range map[string]fakegithub.Files{
		"its set-up failed (exit status 3)":     twoRecipes("touch by-ci; exit 3", "sh check.sh"),
		"its check ran no test (exit status 4)": twoRecipes("touch by-ci", "exit 4"),
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			s := story.New(t, files)
			s.Set("max-iterations", "60")
			// The agent works on until it hears of the new recipe, whose set-up its own shell then has.
			waited := 0
			work := func(request llm.Request) (llm.Response, error) {
				last := request.Messages[len(request.Messages)-1]
				switch {
				case strings.Contains(last.Text, "now installed by: npm install"):
					return story.Bash("ls by-npm; cat add.sh")(request)
				case len(last.Results) > 0 && strings.Contains(last.Results[0].Text, "by-npm"):
					return story.Finish("It adds now.")(request)
				}
				waited++
				return story.Bash(fmt.Sprint("sleep 1; echo ", waited))(request)
			}
			model := llmtest.New(story.Write("add.sh", story.Fixed)).ThenAlways(work)
			run := s.RunWith(t.Context(), s.Label(), model, asIs).Want(record.Opened)
			story.Holds(t, run.Seen(), "by-npm\n"+strings.TrimSpace(story.Fixed))
			story.Holds(t, run.Summary(s.Issue), "ci.yml", "was passed over", why, "**1 file**")
			if run.Proof != proof.Checked {
				t.Error(run.Proof)
			}
		})
	}
}

func TestACheckThatFailsBeyondItsTestsIsPassedOver(t *testing.T) {
	t.Parallel()
	s := story.New(t, twoRecipes("true", "echo 1..1; echo ok 1 adds; exit 4"))
	run := s.Run(s.Label(), story.Fix()...).Want(record.Opened)
	story.Holds(t, run.Summary(s.Issue), "was passed over", "although no test does")
	if run.Proof != proof.Checked {
		t.Error(run.Proof)
	}
}

func TestACheckThatIsSetIsNeverSecondGuessed(t *testing.T) {
	t.Parallel()
	s := story.New(t, twoRecipes("true", "sh check.sh", "make lint"))
	s.Set("check", "exit 4")
	run := s.Run(s.Label(), story.Fix()...).Want(record.Opened)
	story.Lacks(t, run.Seen()+s.Repo.Pulls()[0].Body, "sh test.sh", "make lint")
	if run.Proof != proof.Unverified {
		t.Error(run.Proof)
	}
}
