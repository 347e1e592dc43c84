package resolver_test

import (
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

func provenPull(s *story.Story) *fakegithub.Pull {
	s.Run(s.Label(), story.Write("add.sh", story.Fixed), story.Write("test/sum.sh", sumTest), finishWith("It adds now.", "sh test/sum.sh")).Want(record.Opened)
	s.GitHub.Advance(time.Second)
	return s.Repo.Pulls()[0]
}

// wantProofOfHead returns the description, which must have one proof: of the head, against the base.
func wantProofOfHead(t *testing.T, s *story.Story, draft bool, parts ...string) string {
	t.Helper()
	pull := s.Repo.Pulls()[0]
	story.Holds(t, pull.Body, append(parts, "on commit "+s.Repo.SHA(issueBranch), "against commit `"+s.Repo.SHA("main")[:12])...)
	if pull.Draft != draft || strings.Contains(pull.Body, "This is a draft") != draft || strings.Count(pull.Body, "Run by the bot") != 1 {
		t.Errorf("draft: %t\n%s", pull.Draft, pull.Body)
	}
	return pull.Body
}

func TestADraftSaysWhyAndBecomesReadyAsItSays(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := botsPull(s)
	body := wantProofOfHead(t, s, true, "**To make it ready:** Add a test", "Comment `/resolver` here")
	if unfolded, _, _ := strings.Cut(body, "<details>"); strings.Count(unfolded, "no test was named") != 1 {
		t.Error(unfolded)
	}
	story.Holds(t, s.Issue.Comments()[0].Body, "is a draft")
	s.Run(command(pull, "/resolver add a test"), story.Write("test/sum.sh", sumTest), finishWith("Tested.", "sh test/sum.sh")).Want(record.Updated)
	wantProofOfHead(t, s, false, "**Proven:**", "Closes #1.", "It adds now.")
}

func TestADraftByTheSettingSaysSo(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Set("pr-type", "draft")
	provenPull(s)
	wantProofOfHead(t, s, true, "`pr-type`", "**Proven:**")
}

func TestTheDescriptionFollowsTheHead(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := provenPull(s)
	wantProofOfHead(t, s, false, "**Proven:**")

	repair := s.Run(pull.FailCI(lintLog).Event, story.Write("add.sh", "# Adds.\n"+story.Fixed), story.Finish("Commented.")).Want(record.Updated)
	story.Holds(t, repair.Summary(pull.Issue), "Updated this pull request", "**Checked:**", "as a whole is **proven**", "This run began because")
	wantProofOfHead(t, s, false, "**Proven:**")

	s.Run(command(pull, "/resolver pin it"), story.Write("requirements.txt", "\n"), story.Finish("Pinned.")).Want(record.Updated)
	s.Run(command(pull, "/resolver rename it"), story.Bash("mv test/sum.sh test/add.sh"), story.Finish("Moved.")).Want(record.Updated)
	wantProofOfHead(t, s, false, "**Checked:**", "Review this with care", "`requirements.txt`")
}

func TestALaterHeadDoesNotExcuseWhatThePullRequestBroke(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	pull := provenPull(s)
	s.Repo.Commit(story.Maintainer, issueBranch, "Break it", fakegithub.Files{"add.sh": broken})
	s.Run(command(pull, "/resolver note it"), story.Write("a.txt", "a"), story.Finish("Noted.")).Want(record.Updated)
	wantProofOfHead(t, s, false, "**Failing:**")
}

func TestWhatWasHeldBackKeepsALaterHeadADraft(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Set("secrets", "DB_PASS=correct-horse-9")
	model := llmtest.New(story.Write("add.sh", story.Fixed), story.Write("test/sum.sh", sumTest), story.Bash("echo $DB_PASS > pass.txt")).
		ThenAlways(finishWith("It adds now.", "sh test/sum.sh"))
	s.RunWith(t.Context(), s.Label(), model, asIs).Want(record.Opened)
	s.Run(command(s.Repo.Pulls()[0], "/resolver note it"), story.Write("a.txt", "a"), story.Finish("Noted.")).Want(record.Updated)
	wantProofOfHead(t, s, true, "**Proven:**", "Held back `pass.txt`", "Part of the change was held back")
}

func TestAPullRequestWhoseBaseCannotBeSetUpSaysSoFirst(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Set("setup", "echo no such package $((6*7)); exit 9")
	botsPull(s)
	first, _, _ := strings.Cut(wantProofOfHead(t, s, true, "**Unverified:**", "no such package 42"), "Closes #1.")
	story.Holds(t, first, "[!WARNING]", "Set-up fails without the change", "exit 9", "setup setting")
}
