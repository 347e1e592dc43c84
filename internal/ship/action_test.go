//go:build integration

package ship

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/scaffold"
)

const examples = "../../examples/workflows"

func TestTheActionRunsThePrereleaseOfItsCommit(t *testing.T) {
	t.Parallel()
	r, build := newRunner(t, "main"), "build-"+sh(t, source(t), "git rev-parse main")
	r.publish(tag) // of an earlier commit
	r.publish(build)
	s, log, succeeded := r.fix(read(examples, "resolver.yml"))
	if pull := wantFix(t, s, log); !succeeded || s.Repo.Files(pull.Head)["check.sh"] == "" {
		t.Errorf("the job failed, or its commands ran outside the sandbox:\n%s", log)
	}
	story.Holds(t, log, "downloaded from "+repository+" "+build)
	story.Lacks(t, log, "::add-path::", "::set-env::")
}

func TestTheActionBuildsWhereNothingIsPublished(t *testing.T) {
	t.Parallel()
	s, log, _ := newRunner(t, "main").fix(read(examples, "resolver.yml"))
	wantFix(t, s, log)
	story.Holds(t, log, "Using resolver version "+sh(t, source(t), "git describe --tags")+", built from source.")
	story.Lacks(t, log, "::add-path::", "::set-env::")
}

func TestTheWorkflowForEnterpriseServerRunsANamedBinary(t *testing.T) {
	t.Parallel()
	r, archive := newRunner(t, "main"), release(t)+"/"+linuxTar
	checksum, _, _ := strings.Cut(sh(t, ".", "sha256sum "+archive), " ")
	s, log, _ := r.fix(scaffold.Workflow{Action: scaffold.DefaultAction, EnterpriseServer: true}.String(),
		"--platform=self-hosted=-self-hosted", "--var=RESOLVER_BINARY="+archive, "--var=RESOLVER_BINARY_SHA256="+checksum)
	wantFix(t, s, log)
	story.Holds(t, log, "named by the input binary")
	story.Holds(t, sh(t, r.kept, "ls artifact/*"), "events.jsonl")
}

func TestTheShortWorkflowRunsAsItIs(t *testing.T) {
	t.Parallel()
	label := func(t *testing.T, s *story.Story) (log, kept string) {
		r, env := newRunner(t, tag), model(t)
		r.publish(tag)
		secrets := fakegithub.Env{"LLM_API_KEY": env["LLM_API_KEY"]}
		log, _ = r.run(s, read(examples, "short.yml"), s.Label(), secrets, "--env=LLM_BASE_URL="+env["LLM_BASE_URL"])
		return log, r.kept
	}
	t.Run("it opens a pull request", func(t *testing.T) {
		t.Parallel()
		s := story.New(t)
		log, _ := label(t, s)
		wantFix(t, s, log)
		story.Holds(t, log, "downloaded from "+repository+" "+tag)
		story.Lacks(t, s.Issue.Comments()[0].Body, "guess")
	})
	t.Run("it keeps the patch of a refused push", func(t *testing.T) {
		t.Parallel()
		s := story.New(t)
		s.Repo.Protect("resolver/*")
		log, kept := label(t, s)
		story.Holds(t, log, "the push failed")
		story.Holds(t, sh(t, kept, "cat artifact/*/change.patch"), "+"+strings.TrimSpace(story.Fixed))
	})
}
