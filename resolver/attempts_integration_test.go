//go:build integration

package resolver_test

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

func TestAnAttemptThatNeverEndsSpendsOnlyItsShareAndLeavesNoPatch(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Set("attempts", "2")
	s.Set("max-cost", "1")
	attempts := story.Attempts([]llmtest.Step{story.Bash("date +%N | tee add.sh")}, []llmtest.Step{story.Finish("Use `bc`.")})
	model := llmtest.New().ThenAlways(func(request llm.Request) (llm.Response, error) {
		response, err := attempts(request)
		response.Cost = 0.25
		return response, err
	})
	run := s.RunWith(t.Context(), s.Label(), model, asIs).Want(record.Answered)
	story.Holds(t, run.Summary(s.Issue), "Use `bc`.", "(chosen) | changed nothing", "the limit of $0.5;")
	if _, err := os.Stat(s.Folder.PatchPath(run.ID)); err == nil || run.Cost != 0.75 {
		t.Errorf("the run cost %v, and of its patch: %v", run.Cost, err)
	}
}

func TestACancelSavesTheBestAttemptAndDeliversNone(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Set("attempts", "2")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	waits := func(llm.Request) (llm.Response, error) {
		<-ctx.Done()
		return llm.Response{}, ctx.Err()
	}
	model := llmtest.New().ThenAlways(story.Attempts(story.Fix(), []llmtest.Step{story.Write("README", "a\n"), waits}))
	s.RunWith(ctx, s.Label(), model, func(request *resolver.Request) {
		request.Log.Subscribe(func(e event.Event) {
			if note, _ := e.Payload.(event.Note); note.Topic == (record.Proof{}).Topic() {
				cancel()
			}
		})
	}).Want(record.Stopped)
	wantFiles(t, s, issueBranch, fixedFile)
}

// mortalBranches is a mortalStore with a checkpoint for each attempt, whose worker dies just after a fact.
type mortalBranches struct {
	mortalStore
	fact    record.Fact
	changes sync.Map
}

func (m *mortalBranches) Append(e event.Event) error {
	err := m.mortalStore.Append(e)
	if note, _ := e.Payload.(event.Note); m.fact != nil && note.Topic == m.fact.Topic() {
		m.left = 0
	}
	return err
}

func (m *mortalBranches) Save(_ context.Context, attempt int, saved io.ReadSeeker) error {
	change, err := io.ReadAll(saved)
	if err != nil {
		return err
	}
	m.changes.Store(attempt, change)
	return nil
}

func (m *mortalBranches) Load(_ context.Context, attempt int) ([]byte, error) {
	saved, _ := m.changes.Load(attempt)
	change, _ := saved.([]byte)
	return change, nil
}

func TestAttemptsResumeToTheSameChoice(t *testing.T) {
	t.Parallel()
	for _, fact := range []record.Fact{record.Attempts{}, record.Proof{}, record.Choice{}} {
		t.Run(fact.Topic(), func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			s.Set("attempts", "2")
			model := llmtest.New().ThenAlways(story.Attempts(
				story.ProvenFix("echo $(($1 + $2 * $2 / 2))\n", "2 2 4"), story.ProvenFix(story.Fixed, "2 2 4", "1 5 6")))
			store, labeled := &mortalBranches{mortalStore: mortalStore{left: 1000}, fact: fact}, s.Label()
			work := func() story.Run {
				alive, die := context.WithCancelCause(t.Context())
				store.die = die
				defer die(nil)
				return s.RunWith(alive, labeled, model, func(request *resolver.Request) {
					request.ID, request.Log, request.Checkpoint = "run", event.NewLog(store, slices.Clone(store.events)), store
				})
			}
			if first := work(); !errors.Is(first.Err, interrupt.ErrHandedOver) {
				t.Fatal(first.Outcome, first.Err)
			}
			store.left, store.fact = 1000, nil
			story.Holds(t, work().Want(record.Opened).Summary(s.Issue), "(chosen) | proven | passes 1 of 1 |")
			if got := s.Repo.Files(issueBranch)["add.sh"]; got != story.Fixed {
				t.Error(got)
			}
		})
	}
}
