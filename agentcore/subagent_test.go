package agentcore_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/budget"
	"github.com/issueresolver/issue-resolver/agentcore/delegate"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/hook"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/llm/route"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/internal/property"
)

func delegating(agents ...delegate.Agent) agentcore.Spec {
	return agentcore.Spec{Tools: append(agentcore.DefaultTools(), tool.Spec{Name: delegate.Name}), SubAgents: agents}
}

func handOut(agent string, tasks ...string) llmtest.Step {
	var list []map[string]string
	for _, task := range tasks {
		list = append(list, map[string]string{"task": task, "agent": agent})
	}
	return llmtest.Call(delegate.Name, map[string]any{"tasks": list})
}

func toolNames(request llm.Request) (names []string) {
	for _, each := range request.Tools {
		names = append(names, each.Name)
	}
	return names
}

func TestExplorersRunTogetherOnTheCheapModelWithLogsOfTheirOwn(t *testing.T) {
	t.Parallel()
	var together sync.WaitGroup
	together.Add(3)
	meet := func(r llm.Request) (llm.Response, error) {
		together.Done()
		together.Wait()
		return llmtest.Say("About " + r.Messages[0].Text)(r)
	}
	main := llmtest.New(handOut("", "a", "b", "c"), llmtest.Say("Done."), handOut("", "d"), llmtest.Say("Done."))
	cheap, folder := llmtest.New(meet, meet, meet, llmtest.Say("About d")), t.TempDir()
	agent := scripted(delegating(), route.Purpose(main, llm.PurposeDelegate, cheap))
	for _, steps := range []int{5, 8} { // the second is a resume
		log := must(event.OpenFile(filepath.Join(folder, "events.jsonl")))
		c := converse(t, t.TempDir(), agent, agentcore.WithLog(log))
		if state := must(c.Ask(t.Context(), "PARENT")); state.Steps != steps || event.Sum(must(c.SubAgentEvents("agent-3"))).Steps != 1 {
			t.Errorf("got %+v", state)
		}
		log.Close()
	}
	if _, err := os.Stat(filepath.Join(folder, "events.agent-4.jsonl")); err != nil || seen(main, "About ") != 4 || seen(cheap, "PARENT") != 0 {
		t.Errorf("%v: %+v", err, main.Requests()[3].Messages)
	}
	if diff := cmp.Diff([]string{"read", "grep", "glob"}, toolNames(cheap.Requests()[0])); diff != "" {
		t.Error(diff)
	}
}

func TestASubAgentDoesNotTakeUpTheLogOfARemovedConversation(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "events.jsonl")
	for _, task := range []string{"OLD", "NEW"} {
		model := llmtest.New(handOut("", task), llmtest.Say("Found."), llmtest.Say("Done."))
		log := must(event.OpenFile(path))
		must(converse(t, t.TempDir(), scripted(delegating(), model), agentcore.WithLog(log)).Ask(t.Context(), "Go."))
		if messages := model.Requests()[1].Messages; len(messages) != 1 || messages[0].Text != task {
			t.Errorf("the sub-agent for %s saw %+v", task, messages)
		}
		if err := errors.Join(log.Close(), os.Remove(path)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestACustomExplorerReplacesTheDefaultInAnyLetterCase(t *testing.T) {
	t.Parallel()
	model := llmtest.New(handOut("Explorer", "Look."), llmtest.Say("Found."), llmtest.Say("Done."))
	spec := delegating(delegate.Agent{Name: "Explorer", Description: "Ours.", Instructions: "Start in lib."})
	must(converse(t, t.TempDir(), scripted(spec, model)).Ask(t.Context(), "Go."))
	if system := model.Requests()[1].System; !strings.Contains(system, "Start in lib.") {
		t.Error(system)
	}
}

func TestASubAgentHasNoMoreRightsThanItsParent(t *testing.T) {
	t.Parallel()
	spec := delegating(delegate.Agent{Name: "worker", Description: "Works.", Tools: []string{"bash", "browser", "delegate", "finish", "own"}})
	spec.Rules.DenyCommands = []string{"touch denied"}
	spec.Hooks.Hooks = []hook.Hook{{Event: hook.PreToolUse, Matcher: "bash", Command: "! grep -q hooked"}}
	var closed atomic.Bool
	own := tool.New("own", "Own.", func(context.Context, struct{}) (tool.Observation, error) { return tool.Observation{}, nil },
		tool.WithClose(func() error { closed.Store(true); return nil }))
	model := llmtest.New(handOut("worker", "Work."),
		llmtest.Together(bash("touch denied"), bash("touch hooked"), bash("mkdir made && cd made; echo $KEY")), llmtest.Say("Worked."),
		bash("touch parent"), llmtest.Say("Done."),
		handOut("worker", "Work."), bash("touch unconfirmed"), llmtest.Say("Refused."), llmtest.Say("Done."))
	dir := t.TempDir()
	c := converse(t, dir, scripted(spec, model, own))
	c.Secrets().Set("KEY", "a-secret-value")
	wantStatus(t, must(c.Ask(t.Context(), "Go.")), event.Finished, "")
	if diff := cmp.Diff([]string{"bash", "own"}, toolNames(model.Requests()[1])); diff != "" || closed.Load() {
		t.Error(diff, closed.Load())
	}
	if log := fmt.Sprint(must(c.SubAgentEvents("agent-1"))); strings.Contains(log, "a-secret-value") || !strings.Contains(log, "Worked.") {
		t.Error(log)
	}

	// Approving the delegation approves nothing that the sub-agent then does.
	if err := c.SetPolicy(security.Always()); err != nil {
		t.Fatal(err)
	}
	must(c.Ask(t.Context(), "Again."))
	if err := c.Approve(); err != nil {
		t.Fatal(err)
	}
	wantStatus(t, must(c.Run(t.Context())), event.Finished, "")
	if made := fmt.Sprint(must(os.ReadDir(dir))); made != "[d made/ - parent]" {
		t.Errorf("made %s", made)
	}
}

func TestBadDelegationsAreFeedback(t *testing.T) {
	t.Parallel()
	spec := delegating(delegate.Agent{Name: "slow", Description: "Slow.", Tools: []string{"probe"}, MaxIterations: 2})
	model := llmtest.New(handOut("", strings.Split("123456789", "")...), handOut("nobody", "a"), handOut("slow", "a"), counting, counting, llmtest.Say("Done."))
	must(converse(t, t.TempDir(), scripted(spec, model, echo)).Ask(t.Context(), "Go."))
	for _, want := range []string{"1 to 8 tasks", "no agent named", "the limit of 2 steps"} {
		if seen(model, want) != 1 {
			t.Errorf("%q was not said", want)
		}
	}
}

func TestSubAgentsKeepToTheParentsBudgetExactly(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	property.Check(t, func(rt *rapid.T) {
		spec := delegating(delegate.Agent{Name: "busy", Description: "Busy.", Tools: []string{"probe"}})
		spec.Limits = agentcore.Limits{MaxIterations: rapid.IntRange(1, 12).Draw(rt, "steps"), MaxCost: rapid.Float64Range(0.015, 0.05).Draw(rt, "cost")}
		model := llmtest.New(handOut("busy", strings.Split("12345678", "")[:rapid.IntRange(1, 8).Draw(rt, "agents")]...)).ThenAlways(counting)
		c := converse(t, dir, scripted(spec, model, echo))
		state := must(c.Ask(t.Context(), "Go."))
		if state.Steps != len(model.Requests()) || state.Steps > spec.Limits.MaxIterations || state.Cost > spec.Limits.MaxCost ||
			state.Reason != budget.MaxCost && state.Reason != budget.MaxIterations {
			rt.Fatalf("%+v after %d requests", state, len(model.Requests()))
		}
		for _, e := range c.Events() {
			if reply, ok := e.Payload.(event.Reply); ok {
				state.Cost -= reply.Cost
			} else if note, ok := e.Payload.(event.Note); ok {
				state.Cost -= event.Sum(must(c.SubAgentEvents(strings.Fields(note.Text)[0]))).Cost
			}
		}
		if math.Abs(state.Cost) > 1e-12 {
			rt.Fatalf("$%g is in no log", state.Cost)
		}
	})
}
