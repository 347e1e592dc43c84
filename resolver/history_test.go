package resolver_test

import (
	"fmt"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// needsHistory fails unless git knows the tag, the first commit and the base.
const needsHistory = `test "$(git describe --abbrev=0)" = v1.0 && git log --oneline | grep -q change && git log origin/main`

// released returns a repository with a tag on its first commit, which has the bug, and two commits after it.
func released(t *testing.T) (upstream gittest.Upstream, first string) {
	upstream, first = gittest.NewUpstream(t, gittest.Files(story.Files()))
	upstream.Sh("git tag -a v1.0 -m Released && git commit -q --allow-empty -m Second && git commit -q --allow-empty -m Third")
	return upstream, first
}

func storyWithHistory(t *testing.T) (s *story.Story, first string) {
	upstream, first := released(t)
	return story.In(t, fakegithub.RepoSpec{Name: "acme/calc", From: upstream.Dir}), first
}

// historyFetch matches the one request that asks for the tags.
func historyFetch(fault fakegithub.Fault) fakegithub.Fault {
	fault.On, fault.Body, fault.Times = "git-upload-pack", "ref-prefix refs/tags/\n", fakegithub.Always
	return fault
}

func TestSetupTheAgentAndTheProofHaveHistory(t *testing.T) {
	t.Parallel()
	s, first := storyWithHistory(t)
	s.Pipeline.CacheDir = t.TempDir()
	s.Set("setup", needsHistory)
	s.Set("check", needsHistory+" && sh check.sh")
	look := story.Bash(`git describe; git blame -l --root add.sh; git log --format=%s origin/HEAD; git remote -v; git fsck 2>&1 || echo damaged $?`)
	run := s.Run(s.Label(), fixAfter(look, story.Bash("cat .git/config; git config --list"))...).Want(record.Opened)
	story.Holds(t, run.Seen(), "v1.0-2-g", first+" (Ada", "Third\nSecond\nchange", "acme/calc.git (fetch)")
	story.Lacks(t, run.Seen(), "set-up failed", "damaged", s.Repo.ActionsToken(), "secret-hidden", "extraheader")

	// This run starts from the mirror, on a head that the default branch lacks, and a person pushes meanwhile.
	push := meanwhile(func() {
		for _, name := range []string{"one", "two", "three"} {
			s.Repo.Commit(story.Maintainer, issueBranch, name, fakegithub.Files{name: name})
		}
	}, story.Finish("Documented."))
	s.Set("check", needsHistory+" && git log -p && sh check.sh")
	again := s.Run(command(s.Repo.Pulls()[0], "/resolver document it"), look, story.Write("a.txt", "a"), push).Want(record.Updated)
	story.Holds(t, again.Seen(), "v1.0-3-g")
	if run.Proof != proof.Checked || again.Proof != proof.Checked {
		t.Error(run.Summary(s.Issue), again.Summary(s.Repo.Pulls()[0].Issue))
	}
}

func TestTheModelReadsWhileTheHistoryIsFetched(t *testing.T) {
	t.Parallel()
	s, _ := storyWithHistory(t)
	hasRead := make(chan struct{})
	held := s.GitHub.Inject(historyFetch(fakegithub.Fault{Do: func(fakegithub.Request) { <-hasRead }}))
	read := llmtest.Call("read", map[string]string{"path": "add.sh"})
	describe := meanwhile(func() { close(hasRead) }, story.Bash("git describe"))
	run := s.Run(s.Label(), read, describe, story.Finish("It subtracts.")).Want(record.Answered)
	if story.Holds(t, run.Seen(), "v1.0-2-g"); held.Struck() == 0 {
		t.Error("the history was never held up")
	}
}

func TestARunDoesWithoutAHistoryThatCannotBeFetchedAndSaysSo(t *testing.T) {
	t.Parallel()
	s, _ := storyWithHistory(t)
	s.GitHub.Inject(historyFetch(fakegithub.Fault{Status: 400}))
	story.Holds(t, s.Run(s.Label(), story.Fix()...).Want(record.Opened).Summary(s.Issue), "history could not be fetched")
}

func TestAProblemHasItsPastAndNothingLater(t *testing.T) {
	t.Parallel()
	upstream, first := released(t)
	base := upstream.Sh("git tag light && git rev-parse HEAD")
	upstream.Sh(fmt.Sprintf(`export GIT_COMMITTER_DATE='%d +0000'
		git tag -a future-note -m 'The future has the answer' HEAD~1
		echo future > add.sh && git commit -qam future && git tag -a future-release -m future && git tag future-light
		git gc -q`, gittest.CommitTime+60))
	s := story.New(t)
	look := story.Bash("git describe; git blame -l --root add.sh; git for-each-ref; git remote -v; git cat-file --batch-all-objects --batch | grep -ai futur.")
	model := llmtest.New(look, story.Finish("Seen."))
	s.Pipeline.Model = model
	request := s.Pipeline.ForProblem(resolver.Problem{Repository: "acme/calc", URL: upstream.Dir, Commit: base, Statement: "add subtracts"})
	request.ID, request.Log = "run", &event.Log{}
	if _, err := s.Pipeline.Run(t.Context(), request); err != nil {
		t.Fatal(err)
	}
	seen := story.Run{Model: model}.Seen()
	story.Holds(t, seen, "v1.0-2-g", first+" (Ada", "refs/tags/light")
	story.Lacks(t, seen, "future", "(fetch)")
	for _, offered := range model.Requests()[0].Tools {
		story.Lacks(t, offered.Name, "github")
	}
}
