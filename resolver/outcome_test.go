package resolver_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

const broken = "echo wrong\n"

func asIs(*resolver.Request) {}

// busy is a model that never finishes and never repeats itself.
func busy(request llm.Request) (llm.Response, error) {
	return story.Bash(fmt.Sprint("echo ", len(request.Messages)))(request)
}

func TestAQuestionIsAnsweredAndAVagueIssueGetsOne(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	story.Holds(t, s.Run(s.Label(), story.Finish("Use `bc`.")).Want(record.Answered).Summary(s.Issue), "Use `bc`.")
	ask := llmtest.Call("finish", map[string]string{"summary": "Unclear.", "question": "Which shell?"})
	story.Holds(t, s.Run(s.Say("/resolver"), ask).Want(record.Asked).Summary(s.Issue), "Which shell?", "Unclear.", "comment `/resolver`")
	if branches := s.Repo.Branches(); len(branches) != 1 {
		t.Error(branches)
	}
	s.Issue.Comment(story.Reporter, "dash")
	story.Holds(t, s.Run(s.Say("/resolver"), story.Fix()...).Want(record.Opened).Seen(), "It asked: Which shell?", "dash")
}

func TestTalkIsNudgedOnceAndIsNeverGreen(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	run := s.Run(s.Label(), llmtest.Say("Let me look…"), llmtest.Say("Let me look at it…")).Want(record.Failed)
	story.Holds(t, run.Summary(s.Issue), "no change and no answer")
	s.Run(s.Say("/resolver"), story.Write("add.sh", story.Fixed), llmtest.Say("Fixed."), llmtest.Say("It adds now.")).Want(record.Opened)
}

func TestAnAnswerThatCannotBePostedIsNoDelivery(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.GitHub.Inject(fakegithub.Fault{On: `(POST|PATCH) .*/comments`, Status: 422, Times: fakegithub.Always})
	s.Run(s.Label(), story.Finish("Use bc.")).Want(record.Failed)
}

func TestNothingThatAShellDoesHurtsTheNextCommand(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	run := s.Run(s.Label(), fixAfter(
		story.Bash("set -e; false"), story.Bash("exit 3"), story.Bash("exec true"), story.Bash("git log"), story.Bash("read -r name"),
		story.Bash("sleep 600 &"), story.Bash(`head -c 20000000 /dev/zero | tr '\0' '\377'`), story.Bash("echo still $((6*7))"),
	)...).Want(record.Opened)
	if story.Holds(t, run.Seen(), "still 42"); len(run.Seen()) > 100_000 {
		t.Errorf("the request has %d bytes", len(run.Seen()))
	}
}

func TestPollingIsNotALoop(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Run(s.Label(), fixAfter(slices.Repeat([]llmtest.Step{story.Bash("sleep 0.01; cat add.sh")}, 8)...)...).Want(record.Opened)
}

func TestAFailedSetupIsShownToTheModelAndNamedInTheSummary(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Set("setup", "echo no such package $((6*7)); exit 9")
	run := s.Run(s.Label(), story.Fix()...).Want(record.Opened)
	story.Holds(t, run.Seen(), "set-up failed", "no such package 42")
	story.Holds(t, run.Summary(s.Issue), "Set-up failed", "exit status 9")
}

func TestTheModelReadsWhileSetupRuns(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Set("setup", "sleep 600")
	run := s.Run(s.Label(), llmtest.Call("read", map[string]string{"path": "add.sh"}), story.Finish("It subtracts.")).Want(record.Answered)
	story.Holds(t, run.Seen(), "$1 - $2")
}

func TestAFailedProofGoesBackToTheModel(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Set("check", "sh add.sh 2 0; sh check.sh")
	run := s.Run(s.Label(), fixAfter(story.Write("add.sh", broken), story.Finish("Done."))...).Want(record.Opened)
	if story.Holds(t, run.Seen(), "Result: failing", "<output>\nwrong"); run.Proof != "checked" {
		t.Error(run.Proof)
	}
}

func TestWhatTheAgentLeftOutsideTheCommitCannotSwayTheProof(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{".gitignore": "local.sh\n"})
	model := llmtest.New(story.Bash(`cp add.sh local.sh; cp add.sh ~/add.sh; echo '. ./local.sh || . ~/add.sh' > add.sh; sh check.sh && echo passes $((6*7))`)).ThenAlways(story.Finish("Done."))
	run := s.RunWith(t.Context(), s.Label(), model, asIs).Want(record.Opened)
	story.Holds(t, run.Seen(), "passes 42")
	if rounds := strings.Count(run.Seen(), "Result: failing"); run.Proof != "failing" || run.Succeeded() || !s.Repo.Pulls()[0].Draft || rounds != 2 {
		t.Errorf("%v after %d more rounds", run.Outcome, rounds)
	}
}

func TestStoppedWorkIsSavedAndThenReplaced(t *testing.T) {
	t.Parallel()
	for reason, test := range map[string]struct {
		setting, value string
		then           llmtest.Step
	}{
		"the setting is max-iterations": {"max-iterations", "4", busy},
		"the setting is max-cost":       {"max-cost", "0.06", busy},
		"stuck":                         {then: story.Bash("ls")},
		"is down":                       {then: llmtest.Fail(&llm.Error{Kind: llm.Unavailable, Message: "the provider is down"})},
		"was cancelled":                 {},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if test.setting != "" {
				s.Set(test.setting, test.value)
			} else if test.then == nil {
				test.then = meanwhile(cancel, story.Bash("sleep 600"))
			}
			first := s.RunWith(ctx, s.Label(), llmtest.New(story.Write("draft.txt", "half\n")).ThenAlways(test.then), asIs).Want(record.Stopped)
			story.Holds(t, first.Summary(s.Issue), "**Stopped.**", reason, issueBranch, "Comment `/resolver` to go on")
			story.Holds(t, s.Repo.Log(issueBranch)[0].Message, "[skip ci]")
			if _, err := os.Stat(s.Folder.PatchPath(first.ID)); err != nil || len(s.Repo.Pulls()) > 0 {
				t.Errorf("patch: %v, pull requests: %v", err, s.Repo.Pulls())
			}

			s.Set("max-cost", "5")
			second := s.Run(s.Say("/resolver"), story.Fix()...).Want(record.Opened)
			story.Holds(t, second.Seen(), reason, "in: draft.txt")
			wantFiles(t, s, issueBranch, fixedFile, fakegithub.Files{"draft.txt": "half\n"})
			if commits := s.Repo.Log("main.." + issueBranch); len(commits) != 1 || strings.Contains(commits[0].Message, "skip ci") {
				t.Errorf("%+v", commits)
			}
		})
	}
}

func TestTheTimeoutStopsACommand(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Set("timeout", "2s")
	story.Holds(t, s.Run(s.Label(), story.Bash("sleep 600")).Want(record.Stopped).Summary(s.Issue), "the setting is timeout")
}

func TestAnEmptyAccountIsAFailureThatKeepsTheWork(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	run := s.Run(s.Label(), story.Write("add.sh", story.Fixed), llmtest.Fail(&llm.Error{Kind: llm.NoCredit, Message: "the account is empty"})).Want(record.Failed)
	story.Holds(t, run.Summary(s.Issue), "account is empty", issueBranch)
	wantFiles(t, s, issueBranch, fixedFile)
}

func TestUnfinishedOrFailingWorkStaysOffAnOpenPullRequest(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Run(s.Label(), story.Fix()...).Want(record.Opened)
	head := s.Repo.SHA(issueBranch)

	s.Run(s.Say("/resolver"), story.Write("a.txt", "a"), llmtest.Fail(&llm.Error{Kind: llm.Unavailable, Message: "down"})).Want(record.Stopped)
	failing := s.RunWith(t.Context(), s.Say("/resolver"), llmtest.New(story.Write("add.sh", broken)).ThenAlways(story.Finish("Done.")), asIs)
	wantFiles(t, s, "resolver/pr-2", fakegithub.Files{"a.txt": "a", "add.sh": broken})
	if failing.Succeeded() || failing.Branch != "resolver/pr-2" || s.Repo.SHA(issueBranch) != head {
		t.Fatal(failing.Outcome)
	}

	s.Run(s.Say("/resolver"), story.Fix()...).Want(record.Updated)
	if wantFiles(t, s, issueBranch, fixedFile, fakegithub.Files{"a.txt": "a"}); s.Repo.SHA("resolver/pr-2") != "" {
		t.Error("the unfinished work was left behind")
	}
}

func TestUnfinishedWorkThatAPersonAmendedIsNotPushedOver(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Run(s.Label(), story.Write("a.txt", "a"), llmtest.Fail(&llm.Error{Kind: llm.Unavailable, Message: "down"})).Want(record.Stopped)
	amended := s.Repo.Push(fakegithub.Change{Author: story.Maintainer, Branch: issueBranch, From: "main", Message: s.Repo.Log(issueBranch)[0].Message, Files: fakegithub.Files{"a.txt": "b"}})
	s.Run(s.Say("/resolver"), story.Fix()...).Want(record.Opened)
	if parents := s.Repo.Log(issueBranch)[0].Parents; !slices.Equal(parents, []string{amended}) {
		t.Error(parents)
	}
}

func TestWorkIsDeliveredWhenTheSummaryOfALongHistoryFails(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	run := s.Run(s.Label(),
		story.Write("add.sh", story.Fixed), story.Bash("seq 3000"), llmtest.Fail(&llm.Error{Kind: llm.TooLong, Message: "too long"}),
		llmtest.Fail(&llm.Error{Kind: llm.Unavailable, Message: "down"}), story.Finish("Done."),
	).Want(record.Opened)
	story.Holds(t, run.Seen(), "add subtracts", "<earlier_work", "add.sh")
	if !slices.ContainsFunc(run.Log.Since(0), func(e event.Event) bool { _, ok := e.Payload.(event.Condensation); return ok }) {
		t.Error("the log has no condensation")
	}
}

func TestTheCheckHasItsServicesAndTheSecretsThatItNames(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{"check.sh": `test ${#DB_PASS} = 15 && test -z "$OTHER" && test -e ~/up && rm ~/up && echo "1..1" && echo "ok 1 - up"`})
	s.Set("secrets", "DB_PASS=correct-horse-9", "OTHER=battery-staple-7")
	s.Set("start", "touch ~/up")
	s.Set("setup", "rm ~/up")
	s.Set("check", "DB_PASS=$DB_PASS sh check.sh")
	if run := s.Run(s.Label(), story.Fix()...).Want(record.Opened); run.Proof != "checked" {
		t.Error(run.Summary(s.Issue))
	}
}
