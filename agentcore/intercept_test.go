package agentcore_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/condenser"
	"github.com/issueresolver/issue-resolver/agentcore/delegate"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/hook"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/skill"
)

func intercepted(model llm.Model, f func(intercept.Moment) intercept.Verdict) *agentcore.Agent {
	return must(agentcore.NewAgent(agentcore.Spec{}, agentcore.WithModel(model), agentcore.WithTool(echo),
		agentcore.WithInterceptor(intercept.Func(func(_ context.Context, m intercept.Moment) (intercept.Verdict, error) { return f(m), nil }))))
}

func blockAt(point intercept.Point, text string) func(intercept.Moment) intercept.Verdict {
	return func(m intercept.Moment) (verdict intercept.Verdict) {
		if m.Point == point && strings.Contains(m.Text+m.Call.Arguments, text) {
			verdict.Block = &intercept.Block{By: "guard", Reason: "not that"}
		}
		return verdict
	}
}

func finishing(summary string) llmtest.Step {
	return llmtest.Call("finish", map[string]string{"summary": summary})
}

// seen counts a text in the model's last request.
func seen(model *llmtest.Model, text string) int {
	requests := model.Requests()
	return strings.Count(string(must(json.Marshal(requests[len(requests)-1]))), text)
}

func TestContextAtEveryPointCausesNoStep(t *testing.T) {
	t.Parallel()
	var points []intercept.Point
	model := llmtest.New(llmtest.Call("missing", nil), counting, finishing("Done."))
	c := converse(t, t.TempDir(), intercepted(model, func(m intercept.Moment) intercept.Verdict {
		points = append(points, m.Point)
		return intercept.Verdict{Context: []intercept.Context{{Topic: "test", Text: "AT " + string(m.Point)}}}
	}))
	if _, err := c.Run(t.Context()); !errors.Is(err, agentcore.ErrNoMessage) {
		t.Fatal(err)
	}
	must(c.Ask(t.Context(), "Go."))
	if state := must(c.Run(t.Context())); state.Status != event.Finished || state.Answer != "Done." || state.Steps != 3 {
		t.Errorf("got %+v", state)
	}
	if err := errors.Join(c.Close(), c.Close()); err != nil {
		t.Fatal(err)
	}
	want := []intercept.Point{"start", "message", "before-tool", "after-tool", "before-tool", "after-tool", "stop", "end"}
	if diff := cmp.Diff(want, points); diff != "" {
		t.Error(diff)
	}
	if task := model.Requests()[0].Messages[0].Text; task != "AT start\n\nAT message\n\nGo." || seen(model, "AT after-tool") != 1 {
		t.Errorf("the task is %q, and the last message %+v", task, lastMessage(model))
	}
}

func TestABlockedMessageReachesNeitherModelNorLog(t *testing.T) {
	t.Parallel()
	var c *agentcore.Conversation
	model := llmtest.New(func(r llm.Request) (llm.Response, error) {
		if err := c.Send("PASSWORD, during a run"); !errors.As(err, new(*intercept.Block)) {
			t.Errorf("the sender was told %v", err)
		}
		return counting(r)
	}, llmtest.Say("Done."))
	c = converse(t, t.TempDir(), intercepted(model, blockAt(intercept.Message, "PASSWORD")))
	if _, err := c.Ask(t.Context(), "PASSWORD"); !errors.As(err, new(*intercept.Block)) {
		t.Fatal(err)
	}
	wantStatus(t, must(c.Ask(t.Context(), "Go.")), event.Finished, "")
	if log := string(must(json.Marshal(c.Events()))); strings.Contains(log, "PASSWORD") || strings.Count(log, "not that") != 2 {
		t.Error(log)
	}
}

func TestABlockedCallDoesNotRun(t *testing.T) {
	t.Parallel()
	dir, model := t.TempDir(), llmtest.New(llmtest.Together(bash("touch no"), bash("touch yes")), llmtest.Say("Done."))
	must(converse(t, dir, intercepted(model, blockAt(intercept.BeforeTool, "touch no"))).Ask(t.Context(), "Go."))
	if made := must(os.ReadDir(dir)); len(made) != 1 || made[0].Name() != "yes" || seen(model, "(guard). not that") != 1 {
		t.Errorf("made %v, and the model saw %+v", made, lastMessage(model))
	}
}

func TestABlockedStopGoesBackToWorkButNotForEver(t *testing.T) {
	t.Parallel()
	model := llmtest.New(finishing("red"), finishing("green")).ThenAlways(func(r llm.Request) (llm.Response, error) {
		return finishing(fmt.Sprint("red ", len(r.Messages)))(r)
	})
	c := converse(t, t.TempDir(), intercepted(model, blockAt(intercept.Stop, "red")))
	if state := must(c.Ask(t.Context(), "Go.")); state.Answer != "green" || seen(model, "not that") != 1 {
		t.Errorf("got %+v", state)
	}
	state := must(c.Ask(t.Context(), "Again."))
	if wantStatus(t, state, event.Stuck, agentcore.ReasonBlocked); state.Steps != 2+6 {
		t.Errorf("it took %d steps", state.Steps)
	}
}

func TestSkillsAreSaidOnceAcrossAResumeAndAgainAfterCondensing(t *testing.T) {
	t.Parallel()
	dir, path := t.TempDir(), filepath.Join(t.TempDir(), "events.jsonl")
	spec := agentcore.Spec{}
	spec.Skills, _ = skill.Load(fstest.MapFS{
		"api/AGENTS.md":                   {Data: []byte("NESTED")},
		".openhands/microagents/flaky.md": {Data: []byte("---\ntriggers: [flaky]\n---\nKEYWORD")},
	})
	read := func(name string) llmtest.Step { return llmtest.Call("read", map[string]string{"path": "api/" + name}) }
	session := func(spec agentcore.Spec, model *llmtest.Model) {
		log := must(event.OpenFile(path))
		defer log.Close()
		wantStatus(t, must(converse(t, dir, scripted(spec, model), agentcore.WithLog(log)).Ask(t.Context(), "It is flaky.")), event.Finished, "")
		if seen(model, "NESTED") != 1 || seen(model, "KEYWORD") != 1 {
			t.Fatalf("the model saw %+v", model.Requests()[len(model.Requests())-1].Messages)
		}
	}
	session(spec, llmtest.New(llmtest.Together(read("a"), read("b"), read("c")), llmtest.Say("Done.")))
	session(spec, llmtest.New(read("d"), llmtest.Say(strings.Repeat("Done. ", 3000))))
	spec.Condenser = condenser.Spec{MaxTokens: 4000}
	session(spec, llmtest.New(llmtest.Say("A summary."), read("e"), llmtest.Say("Done.")))
	if !slices.ContainsFunc(must(event.ReadFile(path)), func(e event.Event) bool { _, ok := e.Payload.(event.Condensation); return ok }) {
		t.Error("nothing was condensed")
	}
}

func TestAResumeAtAnyEventNeitherSkipsAGuardNorRepeatsAContext(t *testing.T) {
	t.Parallel()
	spec := delegating()
	spec.Skills.Skills = []skill.Skill{{Name: "go", Text: "KEYWORD", Keywords: []string{"go"}}}
	spec.Hooks.Hooks = []hook.Hook{{Event: hook.SessionStart, Command: "echo STARTED"}, {Event: hook.Stop, Command: "grep -q green"}}
	resume := func(events []event.Event) []event.Event {
		model := llmtest.New().ThenAlways(func(r llm.Request) (llm.Response, error) {
			switch last := r.Messages[len(r.Messages)-1]; {
			case r.Purpose == llm.PurposeDelegate || strings.Contains(last.Text, "cannot finish"):
				return llmtest.Say("green")(r)
			case len(r.Messages) == 1:
				return handOut("", "Look.")(r)
			}
			return finishing("red")(r)
		})
		c := converse(t, t.TempDir(), scripted(spec, model), agentcore.WithLog(event.NewLog(nil, slices.Clone(events))))
		state, err := c.Run(t.Context())
		if errors.Is(err, agentcore.ErrNoMessage) {
			state, err = c.Ask(t.Context(), "Go.")
		}
		log := string(must(json.Marshal(c.Events())))
		if err != nil || state.Answer != "green" || strings.Count(log, "KEYWORD") != 1 || strings.Count(log, `STARTED\n`) != 1 {
			t.Fatalf("after %d events: %v\n%s", len(events), err, log)
		}
		return c.Events()
	}
	whole := resume(nil)
	for cut := range whole {
		resume(whole[:cut+1])
	}
}

func TestExtensionsSurviveJSONAndAddNothingWhenEmpty(t *testing.T) {
	t.Parallel()
	spec := agentcore.Spec{
		Skills:    skill.Spec{Nested: true, Skills: []skill.Skill{{Name: "a", Text: "b", Paths: []string{"*.go"}}}},
		Hooks:     hook.Spec{Hooks: []hook.Hook{{Event: hook.Stop, Command: "true"}}, Pinned: map[string][]byte{"x": {0xff}}},
		SubAgents: []delegate.Agent{{Name: "c", Description: "d", Tools: []string{"bash"}}},
	}
	agent, decoded := scripted(spec, llmtest.New()), agentcore.Spec{}
	spec.Skills.Skills[0].Paths[0], spec.Hooks.Pinned["x"][0], spec.SubAgents[0].Tools[0] = "changed", 0, "changed"
	encoded := must(json.Marshal(agent))
	if err := json.Unmarshal(encoded, &decoded); err != nil || !cmp.Equal(decoded, agent.Spec()) || strings.Contains(string(encoded), "changed") {
		t.Errorf("%v: %s", err, encoded)
	}

	bare, loaded := llmtest.New(llmtest.Say("Done.")), llmtest.New(llmtest.Say("Done."))
	skills, _ := skill.Load(fstest.MapFS{"main.go": {}})
	must(converse(t, t.TempDir(), scripted(agentcore.Spec{}, bare)).Ask(t.Context(), "Go."))
	must(converse(t, t.TempDir(), scripted(agentcore.Spec{Skills: skills, SubAgents: spec.SubAgents}, loaded)).Ask(t.Context(), "Go."))
	if diff := cmp.Diff(bare.Requests(), loaded.Requests()); diff != "" {
		t.Error(diff)
	}
}
