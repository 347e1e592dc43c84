//go:build integration

package ship

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func TestTheActionRunsTheReleaseOfItsRef(t *testing.T) {
	t.Parallel()
	r := newRunner(t, tag)
	r.publish()
	s, log, succeeded := r.fix()
	if pull := wantFix(t, s, log); !succeeded || s.Repo.Files(pull.Head)["check.sh"] == "" {
		t.Errorf("the job failed, or its commands ran outside the sandbox:\n%s", log)
	}
	story.Holds(t, log, "Downloaded resolver "+tag)
	story.Lacks(t, log, "Built resolver", "::add-path::", "::set-env::")
}

func TestTheREADMEsWorkflowRunsAsItIs(t *testing.T) {
	t.Parallel()
	_, workflow, _ := strings.Cut(read("../../README.md"), "```yaml\n")
	workflow, _, _ = strings.Cut(workflow, "```")
	s, env := story.New(t), model(t)
	secrets := fakegithub.Env{"LLM_API_KEY": env["LLM_API_KEY"]}
	r := newRunner(t, tag)
	r.publish()
	log, _ := r.run(s, workflow, s.Label(), secrets, "--env=LLM_BASE_URL="+env["LLM_BASE_URL"])
	wantFix(t, s, log)
	story.Lacks(t, s.Issue.Comments()[0].Body, "guess")
}

func TestTheActionRefusesAReleaseThatFailsItsChecksum(t *testing.T) {
	t.Parallel()
	r := newRunner(t, tag)
	r.publish()
	sh(t, r.published, "echo >>"+linuxTar)
	s, log, succeeded := r.fix()
	if succeeded || len(s.Issue.Comments()) > 0 {
		t.Errorf("it ran:\n%s", log)
	}
	story.Holds(t, log, "does not match its checksum")
}

func TestTheActionBuildsOnceWhereThereIsNoRelease(t *testing.T) {
	t.Parallel()
	r := newRunner(t, "main")
	r.publish() // of an earlier commit
	s, log, _ := r.fix()
	wantFix(t, s, log)
	story.Holds(t, log, "Built resolver version "+sh(t, source(t), "git describe --tags")+".")
	story.Lacks(t, log, "::add-path::", "::set-env::")

	s, log, _ = r.fix()
	wantFix(t, s, log)
	story.Lacks(t, log, "Built resolver")
}

func TestTheActionKnowsItselfWithinAnotherAction(t *testing.T) {
	t.Parallel()
	served := t.TempDir()
	sh(t, release(t), `mkdir -p "$TO"; cp checksums.txt `+linuxTar+` "$TO"`, "TO="+served+"/"+repository+"/releases/download/"+tag)
	folder := "_actions/" + repository + "/" + tag
	log := sh(t, t.TempDir(), `git clone -q "$FROM" `+folder+` && PROGRAM_DIR=$PWD/program `+folder+`/internal/action/install.sh download && program/resolver --version`,
		"FROM="+source(t), "ACTION_REPOSITORY=acme/outer", "ACTION_REF=v9.9.9", "GITHUB_SERVER_URL=file://"+served,
		"RUNNER_OS=Linux", "RUNNER_ARCH="+map[bool]string{true: "X64", false: "ARM64"}[linuxTar == "resolver_linux_amd64.tar.gz"])
	story.Holds(t, log, "Downloaded resolver "+tag, "resolver version "+tag)
}
