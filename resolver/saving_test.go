package resolver_test

import (
	"context"
	"os"
	"path/filepath"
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

// cancelAt cancels the run at the nth event that passes the test.
func cancelAt(t *testing.T, nth int, is func(event.Event) bool) (context.Context, func(*resolver.Request)) {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	return ctx, func(request *resolver.Request) {
		request.Log = event.NewLog(storeFunc(func(e event.Event) {
			if is(e) {
				if nth--; nth == 0 {
					cancel()
				}
			}
		}), nil)
	}
}

type storeFunc func(event.Event)

func (f storeFunc) Append(e event.Event) error { f(e); return nil }

func proofBegins(e event.Event) bool {
	stage, _ := record.Read[record.Stage](e)
	return stage == record.Proving
}

func proofEnds(e event.Event) bool {
	_, ok := record.Read[record.Proof](e)
	return ok
}

func TestACancelAroundTheProofKeepsTheWork(t *testing.T) {
	t.Parallel()
	for name, moment := range map[string]func(event.Event) bool{"as it begins": proofBegins, "before the model hears of it": proofEnds} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			ctx, watch := cancelAt(t, 1, moment)
			s.RunWith(ctx, s.Label(), llmtest.New(story.Write("add.sh", broken), story.Finish("Done.")), watch).Want(record.Stopped)
			wantFiles(t, s, issueBranch, fakegithub.Files{"add.sh": broken})
		})
	}
}

func TestACancelEndsTheProofOnTopOfAPersonsPush(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.GitHub.Before(`POST .*git-receive-pack`, func() {
		s.Repo.Commit(story.Maintainer, issueBranch, "Mine", fakegithub.Files{"check.sh": "sleep 600\n"})
	})
	ctx, watch := cancelAt(t, 2, proofBegins)
	run := s.RunWith(ctx, s.Label(), llmtest.New(story.Fix()...), watch).Want(record.Stopped)
	story.Holds(t, run.Reason, "cancelled")
	wantFile(t, s, run.Branch, "add.sh", story.Fixed)
}

func TestTheWorkIsPushedBeforeEndHooksRun(t *testing.T) {
	t.Parallel()
	ended := filepath.Join(t.TempDir(), "ended")
	s := story.New(t, fakegithub.Files{".openhands/hooks.json": `{"session_end": [{"hooks": [{"command": "touch '` + ended + `'"}]}]}`})
	s.Set("sandbox", "none")
	s.GitHub.Before(`POST .*git-receive-pack`, func() {
		if _, err := os.Stat(ended); err == nil {
			t.Error("the push waited for the hook")
		}
	})
	s.Run(s.Label(), story.Fix()...).Want(record.Opened)
	if _, err := os.Stat(ended); err != nil {
		t.Error(err)
	}
}

func TestWhenTheAgentsFilesAreGoneTheirLastCopyIsSaved(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Set("sandbox", "none") // so that the test can take the files away
	takeAway := func(request llm.Request) (llm.Response, error) {
		root := strings.TrimSpace(request.Messages[len(request.Messages)-1].Results[0].Text)
		if err := os.Rename(root, root+".gone"); err != nil {
			t.Error(err)
		}
		return story.Finish("Done.")(request)
	}
	run := s.Run(s.Label(), story.Write("add.sh", broken), story.Finish("Done."), story.Bash("pwd"), takeAway).Want(record.Failed)
	story.Holds(t, run.Summary(s.Issue), "could not be read", "an earlier copy", "go on from there")
	wantFiles(t, s, issueBranch, fakegithub.Files{"add.sh": broken})
}

func TestTheLongestSummaryStillEndsWithItsMarker(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	model := llmtest.New(story.Finish(strings.Repeat("<a> ", 7000))).WithInfo(llm.Info{ContextWindow: 1e6, MaxOutputTokens: 1e5})
	if summary := s.RunWith(t.Context(), s.Label(), model, asIs).Want(record.Answered).Summary(s.Issue); len(summary) < 50_000 {
		t.Errorf("%d bytes", len(summary))
	}
}
