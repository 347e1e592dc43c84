package agentcore_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/security"
)

func TestResumeAfterKill(t *testing.T) {
	t.Parallel()
	spec := agentcore.Spec{Policy: security.Never()}
	if dir := os.Getenv("DOOMED_DIR"); dir != "" {
		model := llmtest.New(bash(fmt.Sprint("echo once >> count; kill -9 ", os.Getpid())))
		log := must(event.OpenFile(filepath.Join(dir, "events.jsonl")))
		must(converse(t, dir, scripted(spec, model), agentcore.WithLog(log)).Ask(t.Context(), "Go."))
		return
	}
	dir := t.TempDir()
	doomed := exec.Command(os.Args[0], "-test.run=^TestResumeAfterKill$")
	doomed.Env = append(os.Environ(), "DOOMED_DIR="+dir, "TMPDIR="+t.TempDir())
	if err := doomed.Run(); err == nil || err.Error() != "signal: killed" {
		t.Fatalf("the first process ended with %v", err)
	}

	log, model := must(event.OpenFile(filepath.Join(dir, "events.jsonl"))), llmtest.New(llmtest.Say("Done."))
	defer log.Close()
	conversation := converse(t, dir, scripted(spec, model), agentcore.WithLog(log))
	wantStatus(t, conversation.State(), event.Paused, agentcore.ReasonInterrupted)
	state := must(conversation.Run(t.Context()))
	count := string(must(os.ReadFile(filepath.Join(dir, "count"))))
	if state.Steps != 2 || count != "once\n" || !strings.Contains(lastMessage(model).Results[0].Text, "interrupted") {
		t.Errorf("state %+v, count %q, results %+v", state, count, lastMessage(model).Results)
	}
}

func TestResumeFromEveryPointRunsNoCallTwiceAndPaysForNoStepAgain(t *testing.T) {
	t.Parallel()
	script := func(request llm.Request) (llm.Response, error) {
		if n := len(request.Messages); n < 6 {
			calls := []llm.Call{{ID: fmt.Sprint("a", n), Name: "probe", Arguments: fmt.Sprint(n)}, {ID: fmt.Sprint("b", n), Name: "probe", Arguments: fmt.Sprint(-n)}}
			return llmtest.Reply(llm.Message{Calls: calls})(request)
		}
		return llmtest.Say("Done.")(request)
	}
	dir := t.TempDir()
	first := converse(t, dir, scripted(agentcore.Spec{}, llmtest.New().ThenAlways(script), echo))
	must(first.Ask(t.Context(), "Go."))
	for cut := 2; cut <= len(first.Events()); cut++ {
		earlier := slices.Clone(first.Events()[:cut])
		fresh := probe{run: func(_ context.Context, arguments string) (string, error) {
			if strings.Contains(fmt.Sprint(earlier), "probe "+arguments+"}") {
				t.Errorf("cut at %d: call %s ran again", cut, arguments)
			}
			return arguments, nil
		}}
		resumed := converse(t, dir, scripted(agentcore.Spec{}, llmtest.New().ThenAlways(script), fresh), agentcore.WithLog(event.NewLog(nil, earlier)))
		if state := must(resumed.Run(t.Context())); state.Answer != "Done." || state.Steps != 4 {
			t.Errorf("cut at %d: %+v", cut, state)
		}
	}
}

func TestAMessageSentDuringAStepSurvivesACrashAndArrivesOnce(t *testing.T) {
	t.Parallel()
	var first *agentcore.Conversation
	var sent int
	picture := llm.Image{MediaType: "image/png", Data: []byte("picture")}
	model := llmtest.New(func(request llm.Request) (llm.Response, error) {
		err := errors.Join(first.Send("And this.", picture), first.Send("And that."))
		sent = len(first.Events())
		return must(counting(request)), err
	}, llmtest.Say("Done."))
	dir := t.TempDir()
	first = converse(t, dir, scripted(agentcore.Spec{}, model, echo))
	must(first.Ask(t.Context(), "Go."))
	for cut := sent; cut <= len(first.Events()); cut++ {
		model := llmtest.New().ThenAlways(llmtest.Say("Done."))
		resumed := converse(t, dir, scripted(agentcore.Spec{}, model, echo), agentcore.WithLog(event.NewLog(nil, slices.Clone(first.Events()[:cut]))))
		must(resumed.Ask(t.Context(), "Go on."))
		if heard := fmt.Sprint(model.Requests()[0].Messages); strings.Count(heard, "And th") != 2 ||
			!strings.Contains(heard, "And this.\n\nAnd that.") || strings.Count(heard, "image/png") != 1 {
			t.Errorf("cut at %d: the model saw %s", cut, heard)
		}
	}
}

func TestMessagesSentFromManyGoroutinesAllArrive(t *testing.T) {
	t.Parallel()
	model := llmtest.New().ThenAlways(llmtest.Say("Done."))
	conversation := converse(t, t.TempDir(), scripted(agentcore.Spec{}, model))
	var senders sync.WaitGroup
	for range 8 {
		senders.Go(func() {
			for range 20 {
				if _, err := conversation.Ask(t.Context(), "Hear me."); err != nil && !errors.Is(err, agentcore.ErrRunning) {
					t.Error(err)
				}
			}
		})
	}
	senders.Wait()
	must(conversation.Ask(t.Context(), "All?"))
	requests := model.Requests()
	if heard := strings.Count(fmt.Sprint(requests[len(requests)-1].Messages), "Hear me."); heard != 160 {
		t.Errorf("the model got %d of 160", heard)
	}
}
