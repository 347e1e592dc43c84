package resolver_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// mortalStore holds a log and a checkpoint for a worker that loses its claim
// after some events.
type mortalStore struct {
	left   int
	events []event.Event
	change []byte
	die    context.CancelCauseFunc
}

func (m *mortalStore) Append(e event.Event) error {
	if m.left--; m.left < 0 {
		m.die(interrupt.ErrHandedOver)
		return interrupt.ErrHandedOver
	}
	m.events = append(m.events, e)
	return nil
}

func (m *mortalStore) Save(_ context.Context, _ int, change io.ReadSeeker) (err error) {
	m.change, err = io.ReadAll(change)
	return err
}

func (m *mortalStore) Load(context.Context, int) ([]byte, error) { return m.change, nil }

// fixByTurn fixes the bug from wherever the history stands, as a real model would.
func fixByTurn(request llm.Request) (llm.Response, error) {
	done := 0
	for _, message := range request.Messages {
		if len(message.Results) > 0 && !message.Results[0].IsError {
			done++
		}
	}
	return []llmtest.Step{story.Write("add.sh", story.Fixed), story.Bash("echo a > README"), story.Finish("Done.")}[done](request)
}

func TestARunResumesFromEveryEventToOnePullRequest(t *testing.T) {
	t.Parallel()
	whole := story.New(t)
	for cut := range len(whole.RunWith(t.Context(), whole.Label(), llmtest.New().ThenAlways(fixByTurn), asIs).Want(record.Opened).Log.Since(0)) + 1 {
		t.Run(fmt.Sprint(cut), func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			store, labeled := &mortalStore{left: cut}, s.Label()
			attempt := func() story.Run {
				alive, die := context.WithCancelCause(t.Context())
				store.die = die
				defer die(nil)
				return s.RunWith(alive, labeled, llmtest.New().ThenAlways(fixByTurn), func(request *resolver.Request) {
					request.ID, request.Log, request.Checkpoint = "run", event.NewLog(store, slices.Clone(store.events)), store
					request.MayWrite = func(context.Context) error { return context.Cause(alive) }
				})
			}
			if first := attempt(); first.Err != nil && !errors.Is(first.Err, interrupt.ErrHandedOver) {
				t.Fatal(first.Err)
			}
			store.left = 1000
			second := attempt().Want(record.Opened)
			story.Holds(t, second.Summary(s.Issue), "**Opened #2.**")
			wantFiles(t, s, issueBranch, fixedFile, fakegithub.Files{"README": "a\n"})
			// Only a call that was cut off is made again.
			if steps := event.Sum(store.events).Steps; steps > 4 || len(s.Repo.Pulls()) != 1 || len(s.Repo.Log("main.."+issueBranch)) != 1 {
				t.Errorf("%d steps, %d pull requests", steps, len(s.Repo.Pulls()))
			}
		})
	}
}
