//go:build integration

package resolver_test

import (
	"context"
	"os"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver"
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
