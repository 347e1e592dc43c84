package resolver_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

// sumTest speaks TAP, so that a change in the story's repository can be proven.
const sumTest = "echo 1..1\nif [ \"$(sh add.sh 2 3)\" = 5 ]; then echo ok 1 - sum; else echo not ok 1 - sum; exit 1; fi\n"

func finishWith(summary, testCommand string) llmtest.Step {
	return llmtest.Call("finish", map[string]string{"summary": summary, "test_command": testCommand})
}

// fixWithoutProof names a command that runs no test, so the model is asked for a better one.
func fixWithoutProof(then ...llmtest.Step) *llmtest.Model {
	first := []llmtest.Step{story.Write("add.sh", story.Fixed), finishWith("It adds now.", "true")}
	return llmtest.New(slices.Concat(first, then)...)
}

var spoil = story.Bash("echo 'echo wrong' > add.sh; echo later > later.txt")

func wantFirstResult(t *testing.T, s *story.Story, run story.Run) {
	t.Helper()
	run.Want(record.Opened)
	wantFiles(t, s, issueBranch, fixedFile)
	patch, _ := os.ReadFile(s.Folder.PatchPath(run.ID))
	logged, body := report.Summarize(run.Log.Since(0)), s.Repo.Pulls()[0].Body
	for _, text := range []string{string(patch), logged.Change.Patch} {
		story.Holds(t, text, "+"+story.Fixed)
		story.Lacks(t, text, "later.txt")
	}
	story.Holds(t, body, "It adds now.", "**Checked:**", s.Repo.TreeSHA(issueBranch))
	story.Lacks(t, body, "Later.")
	if run.Proof != proof.Checked || run.Err != nil {
		t.Error(run.Outcome, run.Err)
	}
}

func TestAskingForABetterTestNeverCostsThePullRequest(t *testing.T) {
	t.Parallel()
	for why, later := range map[string]struct{ first, then llmtest.Step }{
		"was failing":           {spoil, story.Finish("Later.")},
		"question: Which shell": {spoil, llmtest.Call("finish", map[string]string{"summary": "Later.", "question": "Which shell?"})},
		"max-iterations":        {spoil, busy},
		"account is empty":      {spoil, llmtest.Fail(&llm.Error{Kind: llm.NoCredit, Message: "the account is empty"})},
		"undid it: Later.":      {story.Write("add.sh", story.Buggy), story.Finish("Later.")},
		"left only tests":       {story.Bash("git checkout add.sh; mkdir test; printf 'echo 1..1\\necho ok 1 - a' > test/a.sh"), finishWith("Later.", "sh test/a.sh")},
		"flagged or held back":  {story.Bash("echo left-pad > requirements.txt; echo later > later.txt"), story.Finish("Later.")},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			s.Set("max-iterations", "8")
			run := s.RunWith(t.Context(), s.Label(), fixWithoutProof(later.first).ThenAlways(later.then), asIs)
			wantFirstResult(t, s, run)
			story.Holds(t, run.Summary(s.Issue), "Its earlier change is delivered", why, "**1 file**")
		})
	}
}

func TestABetterTestIsDelivered(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	model := fixWithoutProof(story.Write("test/sum.sh", sumTest), finishWith("Later.", "sh test/sum.sh"))
	if run := s.RunWith(t.Context(), s.Label(), model, asIs).Want(record.Opened); run.Proof != proof.Proven {
		t.Error(run.Summary(s.Issue))
	}
	wantFile(t, s, issueBranch, "test/sum.sh", sumTest)
}

func TestACancelDeliversNoEarlierResult(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.RunWith(ctx, s.Label(), fixWithoutProof(meanwhile(cancel, busy)), asIs).Want(record.Stopped)
}

func TestTheEarlierResultOutlastsAResume(t *testing.T) {
	t.Parallel()
	for _, cut := range []string{"during the later round", "after the push"} {
		t.Run(cut, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			alive, die := context.WithCancelCause(t.Context())
			defer die(nil)
			store, labeled := &mortalStore{left: 1000}, s.Label()
			resume := func(request *resolver.Request) {
				request.ID, request.Log, request.Checkpoint = "run", event.NewLog(store, slices.Clone(store.events)), store
			}
			down := llmtest.Fail(&llm.Error{Kind: llm.Unavailable, Message: "down"})
			first, second := down, llmtest.New(story.Fix()...) // which would give another commit
			if cut == "during the later round" {
				first, second = meanwhile(func() { die(interrupt.ErrHandedOver) }, busy), llmtest.New().ThenAlways(down)
			}
			killed := s.RunWith(alive, labeled, fixWithoutProof(spoil, first), func(request *resolver.Request) {
				resume(request)
				request.MayWrite = func(context.Context) error {
					if s.Repo.SHA(issueBranch) != "" {
						die(interrupt.ErrHandedOver)
					}
					return context.Cause(alive)
				}
			})
			if !errors.Is(killed.Err, interrupt.ErrHandedOver) {
				t.Fatal(killed.Outcome, killed.Err)
			}
			wantFirstResult(t, s, s.RunWith(t.Context(), labeled, second, resume))
		})
	}
}
