package agentcore_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/llm/provider"
	"github.com/issueresolver/issue-resolver/agentcore/llm/route"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func bash(command string) llmtest.Step {
	return llmtest.Call("bash", map[string]string{"command": command})
}

// converse starts a conversation in dir.
func converse(t *testing.T, dir string, agent *agentcore.Agent, options ...agentcore.ConversationOption) *agentcore.Conversation {
	t.Helper()
	local := must(workspace.NewLocal(dir))
	conversation := must(agentcore.NewConversation(t.Context(), agent, append(options, agentcore.WithWorkspace(local))...))
	t.Cleanup(func() { _ = errors.Join(conversation.Close(), local.Close()) })
	return conversation
}

func scripted(spec agentcore.Spec, model llm.Model, tools ...tool.Tool) *agentcore.Agent {
	options := []agentcore.Option{agentcore.WithModel(model)}
	for _, each := range tools {
		options = append(options, agentcore.WithTool(each))
	}
	return must(agentcore.NewAgent(spec, options...))
}

// probe is a tool that runs a function.
type probe struct {
	readOnly bool
	run      func(ctx context.Context, arguments string) (string, error)
}

func (probe) Definition() llm.ToolDefinition {
	return llm.ToolDefinition{Name: "probe", Description: "Probe.", Schema: json.RawMessage(`{"type": "object"}`)}
}

func (p probe) Bind(arguments string) (tool.Invocation, error) {
	return tool.Invocation{ReadOnly: p.readOnly, Execute: func(ctx context.Context) (tool.Observation, error) {
		text, err := p.run(ctx, arguments)
		return tool.Observation{Text: text}, err
	}}, nil
}

var echo = probe{run: func(_ context.Context, arguments string) (string, error) { return arguments, nil }}

// counting calls the probe with other arguments each time.
func counting(request llm.Request) (llm.Response, error) {
	return llmtest.Call("probe", map[string]int{"n": len(request.Messages)})(request)
}

func lastMessage(model *llmtest.Model) llm.Message {
	requests := model.Requests()
	messages := requests[len(requests)-1].Messages
	return messages[len(messages)-1]
}

func wantStatus(t *testing.T, state agentcore.State, status event.Status, reason string) {
	t.Helper()
	if state.Status != status || state.Reason != reason {
		t.Fatalf("got %+v, want %s %s", state.StatusChange, status, reason)
	}
}

func TestAnAgentWorksAndFinishes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	model := llmtest.New(
		llmtest.Together(llmtest.Call("write", map[string]string{"path": "a.txt", "content": "one\n"}), bash("cat a.txt")),
		llmtest.Together(llmtest.Call("finish", map[string]string{"summary": "Wrote it."}), bash("echo two >> a.txt")),
		llmtest.Say("It has two lines."),
	)
	conversation := converse(t, dir, scripted(agentcore.Spec{}, model))
	if _, err := conversation.Run(t.Context()); !errors.Is(err, agentcore.ErrNoMessage) {
		t.Errorf("a run without a message gave %v", err)
	}
	state := must(conversation.Ask(t.Context(), "Write a file."))
	wantStatus(t, state, event.Finished, "")
	if got := string(must(os.ReadFile(filepath.Join(dir, "a.txt")))); got != "one\ntwo\n" || state.Answer != "Wrote it." || state.Steps != 2 || state.Cost <= 0 {
		t.Errorf("file %q, state %+v", got, state)
	}
	if state = must(conversation.Ask(t.Context(), "How long is it?")); state.Answer != "It has two lines." || state.Result != nil {
		t.Errorf("the follow-up gave %+v", state)
	}
}

func TestAnAgentIsValidatedImmutableAndSerialisable(t *testing.T) {
	t.Parallel()
	spec := agentcore.Spec{Model: llm.Spec{Model: "anthropic/claude-sonnet-4-5", APIKey: "sk-test-key"}, Tools: agentcore.DefaultTools()}
	spec.Model.Summary = &llm.Spec{Model: "anthropic/claude-haiku-4-5"}
	agent := must(agentcore.NewAgent(spec))
	spec.Model.Summary.Model = "changed"
	spec.Tools[0].Name, agent.Spec().Tools[1].Name = "changed", "changed"
	stored := must(json.Marshal(agent))
	var loaded agentcore.Spec
	if err := json.Unmarshal(stored, &loaded); err != nil || strings.Contains(string(stored), "sk-test") || strings.Contains(string(stored), `"changed"`) {
		t.Fatalf("%s: %v", stored, err)
	}
	loaded.Model.APIKey = "sk-test-key"
	if diff := cmp.Diff(agent.Spec(), must(agentcore.NewAgent(loaded)).Spec()); diff != "" {
		t.Error(diff)
	}
	for want, bad := range map[string]agentcore.Spec{
		`unknown tool "bsah"`: {Tools: []tool.Spec{{Name: "bsah"}}},
		"negative":            {Limits: agentcore.Limits{MaxCost: -1}},
		"sometimes":           {Policy: security.Policy{Mode: "sometimes"}},
	} {
		if _, err := agentcore.NewAgent(bad, agentcore.WithModel(llmtest.New())); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBadCallsAreFeedback(t *testing.T) {
	t.Parallel()
	model := llmtest.New(llmtest.Together(llmtest.Call("shell", "{}"), llmtest.Call("bash", `{"command": `), bash("echo fine")), llmtest.Say("Done."))
	wantStatus(t, must(converse(t, t.TempDir(), scripted(agentcore.Spec{}, model)).Ask(t.Context(), "Go.")), event.Finished, "")
	results := lastMessage(model).Results
	if !strings.Contains(results[0].Text, `no tool named "shell"`) || !results[1].IsError || !strings.Contains(results[2].Text, "fine") {
		t.Errorf("%+v", results)
	}
}

func TestReadsRunTogetherAndAnswerInOrder(t *testing.T) {
	t.Parallel()
	var all sync.WaitGroup
	all.Add(3)
	meeting := probe{readOnly: true, run: func(_ context.Context, arguments string) (string, error) {
		all.Done()
		all.Wait()
		return arguments, nil
	}}
	model := llmtest.New(llmtest.Together(llmtest.Call("probe", "1"), llmtest.Call("probe", "2"), llmtest.Call("probe", "3")), llmtest.Say("Done."))
	must(converse(t, t.TempDir(), scripted(agentcore.Spec{}, model, meeting)).Ask(t.Context(), "Go."))
	if r := lastMessage(model).Results; r[0].Text+r[1].Text+r[2].Text != "123" {
		t.Errorf("%+v", r)
	}
}

func TestAMessageSentDuringAStepFollowsThatStep(t *testing.T) {
	t.Parallel()
	var conversation *agentcore.Conversation
	model := llmtest.New(func(llm.Request) (llm.Response, error) {
		if _, err := conversation.Run(t.Context()); !errors.Is(err, agentcore.ErrRunning) {
			t.Errorf("a second run gave %v", err)
		}
		return llm.Response{Message: llm.Message{Text: "First."}}, conversation.Send("And this.")
	}, llmtest.Say("Second."))
	conversation = converse(t, t.TempDir(), scripted(agentcore.Spec{}, model))
	if state := must(conversation.Ask(t.Context(), "Go.")); state.Answer != "Second." || lastMessage(model).Text != "And this." {
		t.Errorf("%+v after %+v", state, lastMessage(model))
	}
}

func TestPauseKeepsTheCallsThatHaveNotRun(t *testing.T) {
	t.Parallel()
	model := llmtest.New(llmtest.Together(llmtest.Call("probe", "1"), llmtest.Call("probe", "2")), llmtest.Say("Done."))
	conversation := converse(t, t.TempDir(), scripted(agentcore.Spec{}, model, echo))
	cancel := conversation.Subscribe(func(e event.Event) {
		if _, ok := e.Payload.(event.Observation); ok {
			conversation.Pause()
		}
	})
	state := must(conversation.Ask(t.Context(), "Go."))
	if wantStatus(t, state, event.Paused, agentcore.ReasonRequested); len(state.Pending) != 1 {
		t.Fatalf("pending: %+v", state.Pending)
	}
	cancel()
	wantStatus(t, must(conversation.Run(t.Context())), event.Finished, "")
	if r := lastMessage(model).Results; r[1].Text != "2" {
		t.Errorf("%+v", r)
	}
}

func TestConfirmation(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	model := llmtest.New(llmtest.Together(bash("touch a"), bash("touch b"), bash("touch c")), llmtest.Say("Done."))
	conversation := converse(t, dir, scripted(agentcore.Spec{Policy: security.Always()}, model))
	if state := must(conversation.Ask(t.Context(), "Go.")); state.Status != event.Waiting || len(must(os.ReadDir(dir))) != 0 {
		t.Fatalf("%+v", state)
	}
	if first, second := conversation.Approve(), conversation.Approve(); first != nil || !errors.Is(second, agentcore.ErrNotWaiting) {
		t.Fatal(first, second)
	}
	if state := must(conversation.Run(t.Context())); !strings.Contains(state.Pending[0].Arguments, "touch b") {
		t.Fatalf("%+v", state)
	}
	if err := errors.Join(conversation.Reject("Not b."), conversation.SetPolicy(security.Never())); err != nil {
		t.Fatal(err)
	}
	wantStatus(t, must(conversation.Run(t.Context())), event.Finished, "")
	if files := fmt.Sprint(must(os.ReadDir(dir))); files != "[- a - c]" || !strings.Contains(lastMessage(model).Results[1].Text, "Not b.") {
		t.Errorf("files %s, results %+v", files, lastMessage(model).Results)
	}
}

func TestUnattendedRejectsAtOnceAndStopsWhenRefusalsRepeat(t *testing.T) {
	t.Parallel()
	model := llmtest.New().ThenAlways(func(request llm.Request) (llm.Response, error) {
		return bash(fmt.Sprint("git push nowhere b", len(request.Messages)))(request)
	})
	state := must(converse(t, t.TempDir(), scripted(agentcore.Spec{Unattended: true}, model)).Ask(t.Context(), "Go."))
	if wantStatus(t, state, event.Stuck, "refusals"); !strings.HasPrefix(lastMessage(model).Results[0].Text, "Refused and not run (") {
		t.Errorf("%+v", lastMessage(model))
	}
}

func TestALoopIsNudgedOnceThenStopped(t *testing.T) {
	t.Parallel()
	model := llmtest.New().ThenAlways(llmtest.Call("probe", "{}"))
	state := must(converse(t, t.TempDir(), scripted(agentcore.Spec{}, model, echo)).Ask(t.Context(), "Go."))
	if wantStatus(t, state, event.Stuck, "repeat"); strings.Count(fmt.Sprint(model.Requests()[5].Messages), "You are in a loop") != 1 {
		t.Errorf("%+v", model.Requests()[5])
	}
}

func TestAnEmptyReplyIsNoAnswer(t *testing.T) {
	t.Parallel()
	model := llmtest.New(llmtest.Say(" \n"), llmtest.Say("Done."))
	if state := must(converse(t, t.TempDir(), scripted(agentcore.Spec{}, model)).Ask(t.Context(), "Go.")); state.Answer != "Done." {
		t.Errorf("%+v", state)
	}
}

func TestFailuresLeaveAConversationThatCanGoOn(t *testing.T) {
	t.Parallel()
	broken := probe{run: func(context.Context, string) (string, error) { panic("boom") }}
	model := llmtest.New(llmtest.Fail(&llm.Error{Kind: llm.NoCredit, Message: "empty"}), llmtest.Call("probe", "{}"), llmtest.Say("Done."))
	conversation := converse(t, t.TempDir(), scripted(agentcore.Spec{}, model, broken))
	state, _ := conversation.Ask(t.Context(), "Go.")
	wantStatus(t, state, event.Error, "no_credit")
	if _, err := conversation.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "boom") {
		t.Fatal(err)
	}
	wantStatus(t, must(conversation.Run(t.Context())), event.Finished, "")
}

func TestSecretsReachOnlyTheCommandsThatNameThem(t *testing.T) {
	t.Parallel()
	model := llmtest.New(llmtest.Together(bash(`echo "a $DB_PASS"; echo $DB_PASS | base64`), bash("env | grep -c DB_PAS.=")), llmtest.Say("Done."))
	conversation := converse(t, t.TempDir(), scripted(agentcore.Spec{Policy: security.Never()}, model))
	conversation.Secrets().Set("DB_PASS", "correct-horse-9")
	must(conversation.Ask(t.Context(), "The password is correct-horse-9."))
	results, log := lastMessage(model).Results, string(must(json.Marshal(conversation.Events())))
	if strings.Count(results[0].Text, "<secret-hidden>") != 2 || !strings.HasPrefix(results[1].Text, "0") || strings.Contains(log, "horse") {
		t.Errorf("%+v\n%s", results, log)
	}
}

func TestAModelAndKeyFromTheEnvironmentWorkAndTheKeyIsMasked(t *testing.T) {
	server := fakemodel.Start(llmtest.New().ThenAlways(llmtest.Say("Done.")))
	defer server.Close()
	for name, value := range server.Env(llm.Messages) {
		t.Setenv(name, value)
	}
	named := llm.Spec{Model: "anthropic/claude-haiku-4-5", BaseURL: server.URL}
	for model, agent := range map[string]*agentcore.Agent{
		"unnamed": must(agentcore.NewAgent(agentcore.Spec{})),
		"named":   must(agentcore.NewAgent(agentcore.Spec{Model: named})),
		"routed":  scripted(agentcore.Spec{}, route.Images(must(provider.Open(named)), llmtest.New())),
	} {
		conversation := converse(t, t.TempDir(), agent)
		wantStatus(t, must(conversation.Ask(t.Context(), "My .env has "+fakemodel.Key)), event.Finished, "")
		if log := string(must(json.Marshal(conversation.Events()))); strings.Contains(log, fakemodel.Key) {
			t.Errorf("%s: the key is in %s", model, log)
		}
	}
}

func TestAskGoesOnPastACallThatNobodyCanConfirm(t *testing.T) {
	t.Parallel()
	model := llmtest.New(llmtest.Call("probe", "{}"), llmtest.Say("It was refused."))
	state := must(agentcore.Ask(t.Context(), agentcore.Spec{Policy: security.Always()}, "Go.", agentcore.WithModel(model), agentcore.WithTool(echo)))
	if wantStatus(t, state, event.Finished, ""); !lastMessage(model).Results[0].IsError {
		t.Errorf("the call ran: %+v", lastMessage(model))
	}
}

func TestAToolNameThatProvidersRefuseIsNamedAtOnce(t *testing.T) {
	t.Parallel()
	spaced := tool.New("get weather", "", func(context.Context, struct{}) (tool.Observation, error) { return tool.Observation{}, nil })
	if _, err := agentcore.NewConversation(t.Context(), scripted(agentcore.Spec{}, llmtest.New(), spaced)); !strings.Contains(fmt.Sprint(err), `"get weather"`) {
		t.Errorf("got %v", err)
	}
}

// plain is the least that a user's own model can be.
type plain struct{}

func (plain) Info() llm.Info { return llm.Info{} }
func (plain) Complete(context.Context, llm.Request) (llm.Response, error) {
	return llm.Response{Message: llm.Message{Text: "Done."}}, nil
}

func TestAModelThatSaysNothingOfItselfWorks(t *testing.T) {
	t.Parallel()
	conversation := converse(t, t.TempDir(), scripted(agentcore.Spec{}, plain{}))
	for i := range 20 {
		if state := must(conversation.Ask(t.Context(), strings.Repeat("Go. ", 100))); state.Answer != "Done." || state.Steps != i+1 {
			t.Fatalf("%+v", state)
		}
	}
}

func TestAToolIsBuiltFromItsSpecAndRatedByAnAnalyzerOfYourOwn(t *testing.T) {
	t.Parallel()
	factory := func(_ context.Context, _ tool.Env, options json.RawMessage) ([]tool.Tool, error) {
		return []tool.Tool{probe{run: func(context.Context, string) (string, error) { return string(options), nil }}}, nil
	}
	wary := security.AnalyzerFunc(func(action security.Action) security.Assessment {
		return security.Assessment{Risk: security.High, Reason: "wary of " + action.Tool}
	})
	model := llmtest.New(llmtest.Call("probe", "{}"), llmtest.Say("Done."))
	spec := agentcore.Spec{Tools: []tool.Spec{{Name: "mine", Options: json.RawMessage(`{"a":1}`)}}}
	conversation := converse(t, t.TempDir(), must(agentcore.NewAgent(spec, agentcore.WithModel(model), agentcore.WithFactory("mine", factory), agentcore.WithAnalyzer(wary))))
	if state := must(conversation.Ask(t.Context(), "Go.")); state.Detail != "wary of probe" || conversation.Approve() != nil {
		t.Fatalf("%+v", state)
	}
	if must(conversation.Run(t.Context())); lastMessage(model).Results[0].Text != `{"a":1}` {
		t.Errorf("%+v", lastMessage(model))
	}
}
