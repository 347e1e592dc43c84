package webhook_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

func (r *rig) script(steps ...llmtest.Step) *rig {
	r.model.Model = llmtest.New().ThenAlways(atAQuarter(byTurn(steps...)))
	return r
}

// reads returns the words of a page.
func (r *rig) reads(path string) string {
	_, page := r.asOperator(http.MethodGet, path)
	_, body, _ := strings.Cut(page, "<body>")
	return strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(body, " ")), " ")
}

func TestWarningsAndMergesShowAlsoForTheRunsOfAnOlderRelease(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakegithub.Files{"old_test.go": "package a\n\nfunc TestOld(t *testing.T) {}\n", "generate.sh": "echo '* @me' >CODEOWNERS"})
	r.script(append([]llmtest.Step{story.Bash("rm old_test.go; sh generate.sh")}, story.Fix()...)...).start().settle(r.Label())
	run, pull := r.outcomes("opened")[0], r.Repo.Pulls()[0]
	warned := func() {
		t.Helper()
		story.Holds(t, pull.Body, r.runs()[0].Warnings...)
		for _, path := range []string{"/?warnings=yes", "/runs/" + run.ID} {
			story.Holds(t, r.reads(path), "opened · checked 3 warnings", "old_test.go :", "Held back CODEOWNERS")
		}
	}
	warned()
	story.Holds(t, r.reads("/overview"), "Runs 1 Cost $0.75", "1 open, 0 closed", "Merged 0 of the 1", "1 checked", "acme/calc")
	r.deliver(pull.Close(story.Maintainer), http.StatusAccepted)
	story.Holds(t, r.reads("/overview"), "0 open, 1 closed")
	r.deliver(pull.Reopen(story.Maintainer), http.StatusAccepted)
	story.Holds(t, r.reads("/overview"), "1 open, 0 closed")
	r.deliver(pull.Merge(story.Maintainer), http.StatusAccepted)
	story.Holds(t, r.reads("/overview?days=7&repository=cal"), "Merged 1 of the 1", "$0.75 for each merged")
	story.Holds(t, r.reads("/overview?repository=other"), "No run was asked for")

	r.stop()
	r.execute(`UPDATE runs SET warnings = '[]', warning_count = -1, pull_state = ''`) // as the migration leaves them
	r.start()
	eventually(t, "the server has caught up", func() bool { return strings.Contains(r.reads("/"), "3 warnings merged") })
	warned()
}

func TestTheSiteWithholdsALogInWhichPushProtectionFoundASecret(t *testing.T) {
	t.Parallel()
	const secret = "a-made-up-credential"
	r := newRig(t).script(story.Write("add.sh", story.Fixed), story.Bash("echo "+secret+" | tee key"), story.Finish("It uses "+secret))
	r.Repo.BlockSecret(secret)
	r.start().settle(r.Label())
	id := r.outcomes("failed")[0].ID
	for path, want := range map[string]string{
		"/": "push protection", "/api/runs": "Held back `key`", "/runs/" + id: "3 steps", "/api/runs/" + id: "push protection",
		"/runs/" + id + "/events.jsonl": "push protection", "/runs/" + id + "/change.patch": "+" + story.Fixed,
	} {
		_, body := r.asOperator(http.MethodGet, path)
		story.Holds(t, body, want)
		story.Lacks(t, body, secret)
	}
	for _, name := range []string{"events.jsonl", "change.patch"} {
		whole, err := os.ReadFile(filepath.Join(r.Folder.Path(), state.WithheldPath(id), name))
		check(t, err)
		story.Holds(t, string(whole), secret)
	}
}

func TestTheServerShowsTheDiffsThatTheLogHasNoRoomFor(t *testing.T) {
	t.Parallel()
	r := newRig(t).script(append([]llmtest.Step{story.Bash("seq 100000 >a.txt")}, story.Fix()...)...)
	r.start().settle(r.Label())
	_, page := r.asOperator(http.MethodGet, "/runs/"+r.outcomes("opened")[0].ID)
	_, files, _ := strings.Cut(page, `id="files"`)
	files, _, _ = strings.Cut(files, "</section>")
	story.Holds(t, files, "more changed lines of this file", "-"+strings.TrimSpace(story.Buggy))
}
