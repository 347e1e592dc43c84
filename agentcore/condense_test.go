package agentcore_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/llm/provider"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

// wordy prints as many words as it is asked for.
var wordy = probe{readOnly: true, run: func(_ context.Context, arguments string) (string, error) {
	words, err := strconv.Atoi(strings.Trim(arguments, `{"n: }`))
	return strings.Repeat("word ", words), err
}}

func condensations(events []event.Event) (count int) {
	for _, e := range events {
		if _, ok := e.Payload.(event.Condensation); ok {
			count++
		}
	}
	return count
}

// The fake servers refuse unpaired calls, and reasoning whose prefix has changed.
func TestEveryCondensedHistoryIsValidForEveryProvider(t *testing.T) {
	t.Parallel()
	for _, api := range fakemodel.APIs() {
		for seed := range uint64(8) {
			random, steps := rand.New(rand.NewPCG(seed, 7)), 0
			script := llmtest.New().ThenAlways(func(request llm.Request) (llm.Response, error) {
				if len(request.Tools) == 0 {
					return llmtest.Say("Notes.")(request)
				}
				if !strings.HasPrefix(request.Messages[0].Text, "The task.") || !strings.Contains(fmt.Sprint(request.Messages), fmt.Sprint("Request ", steps/10)) {
					t.Errorf("%s, seed %d: the task or the latest request is gone", api, seed)
				}
				switch {
				case random.IntN(12) == 0 && len(request.Messages) > 4:
					return llm.Response{}, &llm.Error{Kind: llm.TooLong, Message: "too long"}
				case (steps+1)%10 == 0:
					steps++
					return llmtest.Say("Done.")(request)
				}
				steps++
				calls := []llmtest.Step{llmtest.Say("Looking.")}[:random.IntN(2)]
				for range 1 + random.IntN(3) {
					calls = append(calls, llmtest.Call("probe", map[string]int{"n": 1 + random.IntN(600)}))
				}
				return llmtest.Together(calls...)(request)
			})
			server := fakemodel.Start(script)
			t.Cleanup(server.Close)
			spec := server.Spec(api)
			spec.ContextWindow = 12_000
			conversation := converse(t, t.TempDir(), scripted(agentcore.Spec{Tools: []tool.Spec{}}, must(provider.Open(spec)), wordy))
			for i, text := range []string{"The task. Request 0", "Request 1", "Request 2"} {
				if state, err := conversation.Ask(t.Context(), text); err != nil || state.Status != event.Finished {
					t.Fatalf("%s, seed %d, request %d: %+v, %v", api, seed, i, state.StatusChange, err)
				}
			}
			if rejections := server.Rejections(); len(rejections) > 0 || condensations(conversation.Events()) == 0 {
				t.Errorf("%s, seed %d: %d condensations, rejections %q", api, seed, condensations(conversation.Events()), rejections)
			}
		}
	}
}

func TestALongHistoryIsCondensedWhenThatPays(t *testing.T) {
	t.Parallel()
	for price, want := range map[llm.Price]int{{Input: 3, CacheRead: 0.3, CacheWrite: 3.75, Output: 15}: 1, {}: 0} {
		steps := 0
		model := llmtest.New().WithInfo(llm.Info{ContextWindow: 1e6, MaxOutputTokens: 8000, Price: price}).ThenAlways(func(request llm.Request) (llm.Response, error) {
			if steps++; steps > 20 || request.Purpose == llm.PurposeSummary {
				return llmtest.Say("Done.")(request)
			}
			return llmtest.Call("probe", map[string]int{"n": 5000 + steps})(request)
		})
		conversation := converse(t, t.TempDir(), scripted(agentcore.Spec{}, model, wordy))
		if state := must(conversation.Ask(t.Context(), "Go.")); condensations(conversation.Events()) != want || state.Steps != len(model.Requests()) {
			t.Errorf("at %+v: %d condensations, %+v", price, condensations(conversation.Events()), state.Totals)
		}
	}
}

func TestATaskThatCanNeverFitIsAnError(t *testing.T) {
	t.Parallel()
	tooLong := llmtest.Fail(&llm.Error{Kind: llm.TooLong, Message: "too long"})
	model := llmtest.New(slices.Repeat([]llmtest.Step{counting}, 3)...).ThenAlways(tooLong)
	state, _ := converse(t, t.TempDir(), scripted(agentcore.Spec{}, model, echo)).Ask(t.Context(), "Go.")
	wantStatus(t, state, event.Error, "too_long")
}

// narrow plays steps within a small window, and answers every summary with summary.
func narrow(window int, summary llmtest.Step, steps ...llmtest.Step) *llmtest.Model {
	return llmtest.New().WithInfo(llm.Info{ContextWindow: window, MaxOutputTokens: window / 4}).ThenAlways(func(request llm.Request) (llm.Response, error) {
		if request.Purpose == llm.PurposeSummary {
			return summary(request)
		}
		step := llmtest.Say("Done.")
		if len(steps) > 0 {
			step, steps = steps[0], steps[1:]
		}
		return step(request)
	})
}

func words(counts ...int) (steps []llmtest.Step) {
	for _, n := range counts {
		steps = append(steps, llmtest.Call("probe", map[string]int{"n": n}))
	}
	return steps
}

func TestALargeLastResultIsKeptIfItFitsAndElseTheModelIsTold(t *testing.T) {
	t.Parallel()
	for last, kept := range map[int]bool{750: true, 100_000: false} {
		model := narrow(4096, llmtest.Say("Notes."), words(600, 601, last)...)
		conversation := converse(t, t.TempDir(), scripted(agentcore.Spec{Tools: []tool.Spec{}}, model, wordy))
		wantStatus(t, must(conversation.Ask(t.Context(), "Go.")), event.Finished, "")
		if got := lastMessage(model); condensations(conversation.Events()) != 1 || len(got.Results) == 1 != kept || strings.Contains(got.Text, "too long to keep") == kept {
			t.Errorf("%d words: %d condensations, then %.200v", last, condensations(conversation.Events()), got)
		}
	}
}

func TestAFailedSummaryKeepsTheEarlierOne(t *testing.T) {
	t.Parallel()
	summaries := llmtest.New(llmtest.Say("The cause is in parse.go."))
	summary := func(request llm.Request) (llm.Response, error) { return summaries.Complete(t.Context(), request) }
	model := narrow(8000, summary, words(9000, 9001, 9002)...)
	conversation := converse(t, t.TempDir(), scripted(agentcore.Spec{Tools: []tool.Spec{}}, model, wordy))
	wantStatus(t, must(conversation.Ask(t.Context(), "Go.")), event.Finished, "")
	if got := lastMessage(model).Text; len(summaries.Requests()) != 3 || !strings.Contains(got, "The cause is in parse.go.") {
		t.Errorf("after %d summaries the model saw %s", len(summaries.Requests()), got)
	}
}

func TestTheImagesOfTheTaskAndTheLatestRequestOutliveCondensing(t *testing.T) {
	t.Parallel()
	model := narrow(12_000, llmtest.Say("Notes."), append([]llmtest.Step{llmtest.Say("Seen.")}, words(9000, 9001)...)...)
	conversation := converse(t, t.TempDir(), scripted(agentcore.Spec{Tools: []tool.Spec{}}, model, wordy))
	for _, name := range []string{"task", "request"} {
		if err := conversation.Send("Look.", llm.Image{MediaType: name}); err != nil {
			t.Fatal(err)
		}
		must(conversation.Run(t.Context()))
	}
	if got := fmt.Sprint(lastMessage(model).Images); got != "[{task []} {request []}]" || condensations(conversation.Events()) != 2 {
		t.Errorf("%d condensations left %s", condensations(conversation.Events()), got)
	}
}

func TestAConversationGoesOnAfterAMessageThatIsTooLong(t *testing.T) {
	t.Parallel()
	conversation := converse(t, t.TempDir(), scripted(agentcore.Spec{}, narrow(8000, llmtest.Say("Notes."))))
	must(conversation.Ask(t.Context(), "Go."))
	state, _ := conversation.Ask(t.Context(), strings.Repeat("word ", 9000))
	wantStatus(t, state, event.Error, "too_long")
	wantStatus(t, must(conversation.Ask(t.Context(), "Never mind that.")), event.Finished, "")
}

func TestCondensingGoesByTheProvidersCount(t *testing.T) {
	t.Parallel()
	signature := &llm.Native{Data: []byte(`"` + strings.Repeat("c2ln", 20_000) + `"`)}
	for counted, want := range map[int]bool{500: false, 9000: true} {
		var steps []llmtest.Step
		for i, step := range words(100, 101, 102, 1000, 1001, 1002) {
			steps = append(steps, func(request llm.Request) (llm.Response, error) {
				response, err := step(request)
				response.Message.Native = signature
				response.Usage = llm.Usage{Input: (i + 1) * counted, Output: 10}
				return response, err
			})
		}
		spec := agentcore.Spec{Tools: []tool.Spec{}}
		spec.Condenser.MaxTokens = 16_000
		conversation := converse(t, t.TempDir(), scripted(spec, narrow(1e6, llmtest.Say("Notes."), steps...), wordy))
		wantStatus(t, must(conversation.Ask(t.Context(), "Go.")), event.Finished, "")
		if got := condensations(conversation.Events()); got > 0 != want {
			t.Errorf("at %d tokens a step: %d condensations", counted, got)
		}
	}
}

func TestASummaryThatWasCutOffOrRefusedIsNotAccepted(t *testing.T) {
	t.Parallel()
	for _, api := range fakemodel.APIs() {
		for _, stop := range []llm.StopReason{llm.StopTruncated, llm.StopRefused} {
			steps := llmtest.New(append(words(1500, 1501, 1502, 1503), llmtest.Say("Done."))...)
			script := llmtest.New().ThenAlways(func(request llm.Request) (llm.Response, error) {
				if len(request.Tools) == 0 {
					return llm.Response{Message: llm.Message{Text: "The cause is not"}, Stop: stop}, nil
				}
				return steps.Complete(t.Context(), request)
			})
			server := fakemodel.Start(script)
			t.Cleanup(server.Close)
			spec := server.Spec(api)
			spec.ContextWindow = 12_000
			conversation := converse(t, t.TempDir(), scripted(agentcore.Spec{Tools: []tool.Spec{}}, must(provider.Open(spec)), wordy))
			wantStatus(t, must(conversation.Ask(t.Context(), "Go.")), event.Finished, "")
			if task := script.Requests()[len(script.Requests())-1].Messages[0].Text; strings.Contains(task, "The cause is not") || !strings.Contains(task, "Call: probe") {
				t.Errorf("%s, %s: the model saw %.300s", api, stop, task)
			}
		}
	}
}
