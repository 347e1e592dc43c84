//go:build integration

package resolver_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/internal/property"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

func TestTheVerdictIsWhatAPlainCloneShows(t *testing.T) {
	t.Parallel()
	// Every layout gets a right fix, and one with a regression that only the check shows.
	right := scenario{OldFailure: "reported", Add: "+", NewTest: "real", Breaks: "nothing", Weakens: "nothing"}
	regressed := scenario{OldFailure: "none", Add: "+", NewTest: "real", Breaks: "triple", Weakens: "nothing"}
	for language, dialect := range dialects {
		for _, layout := range []string{plain, built, workspace} {
			t.Run(language+"/"+layout, func(t *testing.T) {
				t.Parallel()
				for _, drawn := range append(property.Cases(t, 2, scenarios(layout)), right, regressed) {
					t.Run(fmt.Sprint(drawn), func(t *testing.T) {
						t.Parallel()
						checkVerdict(t, project{dialect, layout}, drawn)
					})
				}
			})
		}
	}
}

func checkVerdict(t *testing.T, p project, drawn scenario) {
	s := story.In(t, fakegithub.RepoSpec{Name: "acme/calc", Files: p.base(drawn)})
	if strings.HasSuffix(p.sourceFile, ".go") {
		// A sandbox would compile the standard library for each case.
		s.Set("sandbox", "none")
		s.Set("env", "GOCACHE="+string(gittest.Must(exec.Command("go", "env", "GOCACHE").Output())))
	}
	files, testCommand := p.change(drawn)
	var steps []llmtest.Step
	for name, content := range files {
		if content == "" {
			steps = append(steps, story.Bash("rm "+name))
		} else {
			steps = append(steps, story.Write(name, content))
		}
	}
	model := llmtest.New(steps...).ThenAlways(finishWith("Fixed.", testCommand))
	verdict := s.RunWith(t.Context(), s.Label(), model, asIs).Want(record.Opened).Proof
	pull := s.Repo.Pulls()[0]

	old, now := failuresInClone(t, p, s.Repo, "main"), failuresInClone(t, p, s.Repo, issueBranch)
	if slices.Equal(old, []string{"ancient"}) == (drawn.OldFailure == "none") {
		t.Fatalf("the base fails in %v", old)
	}
	fails := slices.ContainsFunc(now, func(name string) bool { return !slices.Contains(old, name) })
	shown := drawn.Add == "+" && drawn.NewTest == "real"
	// Behind a failure that stops the rest, the bot may say that it cannot tell.
	decidable := drawn.OldFailure != "stops-the-rest"
	whole := drawn.Weakens == "nothing"
	for wrong, is := range map[string]bool{
		"proven with a new failure":            verdict == proof.Proven && fails,
		"proven by no test":                    verdict == proof.Proven && !shown,
		"failing without a new failure":        verdict == proof.Failing && !fails,
		"not failing with a new failure":       verdict != proof.Failing && fails && decidable,
		"ready with a failure or a worse test": !pull.Draft && (fails || !whole),
		"a right fix is not proven and ready":  (verdict != proof.Proven || pull.Draft) && shown && !fails && whole && decidable,
	} {
		if is {
			t.Errorf("%s: a clone fails in %v, and the base in %v\n%s", wrong, now, old, pull.Body)
		}
	}
	t.Logf("%s; a clone fails in %v", verdict, now)
}

// failuresInClone uses nothing of the bot.
func failuresInClone(t *testing.T, p project, repo *fakegithub.Repo, branch string) (names []string) {
	dir := t.TempDir()
	gittest.Sh(t, dir, fmt.Sprintf("git clone -q -b %s '%s' .", branch, repo.Dir))
	run := func(script string) ([]byte, error) {
		command := exec.CommandContext(t.Context(), "sh", "-c", script)
		command.Dir = dir
		return command.CombinedOutput()
	}
	if _, err := run(p.setupByHand); err != nil {
		return []string{"set-up"}
	}
	output, err := run(p.testByHand)
	for _, match := range p.failed.FindAllSubmatch(output, -1) {
		names = append(names, string(match[1]))
	}
	if (err == nil) != (len(names) == 0) {
		t.Fatalf("the clone's tests end with %v, and fail in %v:\n%s", err, names, output)
	}
	return names
}
