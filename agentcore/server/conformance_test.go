package server_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/budget"
	"github.com/issueresolver/issue-resolver/agentcore/delegate"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/hook"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/server/client"
	"github.com/issueresolver/issue-resolver/agentcore/skill"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/workspacetest"
)

// place starts a conversation somewhere.
type place func(t testing.TB, spec agentcore.Spec, model llm.Model) (agentcore.Session, error)

func agent(t testing.TB, spec agentcore.Spec, model llm.Model) *agentcore.Agent {
	agent, err := agentcore.NewAgent(spec, agentcore.WithModel(model))
	must(t, err)
	return agent
}

func places() map[string]place {
	return map[string]place{
		"local": func(t testing.TB, spec agentcore.Spec, model llm.Model) (agentcore.Session, error) {
			return agentcore.NewConversation(t.Context(), agent(t, spec, model), agentcore.WithWorkspace(workspacetest.Local(t)))
		},
		"sandbox": func(t testing.TB, spec agentcore.Spec, model llm.Model) (agentcore.Session, error) {
			return agentcore.NewConversationIn(t.Context(), agent(t, spec, model), sandbox.Open, sandbox.Config{Dir: t.TempDir(), Kind: kind})
		},
		"remote-workspace": func(t testing.TB, spec agentcore.Spec, model llm.Model) (agentcore.Session, error) {
			open := func(ctx context.Context, s client.Server) (workspace.Workspace, error) { return s.Workspace(ctx) }
			return agentcore.NewConversationIn(t.Context(), agent(t, spec, model), open, newRig(t, nil).client(t))
		},
		"remote": func(t testing.TB, spec agentcore.Spec, model llm.Model) (agentcore.Session, error) {
			return newRig(t, model).client(t).NewConversation(t.Context(), spec)
		},
	}
}

// client leaves the validation out of what a benchmark measures.
func (r *rig) client(t testing.TB) client.Server {
	if _, ok := t.(*testing.B); ok {
		return client.Server{URL: r.URL, Key: key}
	}
	return r.Server
}

type starter func(spec agentcore.Spec, steps ...llmtest.Step) agentcore.Session

func TestConformance(t *testing.T) {
	t.Parallel()
	conform(t, places())
}

func conform(t *testing.T, places map[string]place) {
	checks := map[string]func(*testing.T, starter){
		"work": checkWork, "misuse": checkMisuse, "confirm": checkConfirm, "subscriber": checkSubscriber, "secret": checkSecret,
		"pause": checkPause, "cancel": checkCancel, "failure": checkFailure, "limit": checkLimit, "extensions": checkExtensions,
	}
	for where, place := range places {
		for name, check := range checks {
			t.Run(where+"/"+name, func(t *testing.T) {
				t.Parallel()
				check(t, func(spec agentcore.Spec, steps ...llmtest.Step) agentcore.Session {
					s, err := place(t, spec, llmtest.New(steps...))
					must(t, err)
					t.Cleanup(func() { must(t, s.Close()) })
					return s
				})
			})
		}
	}
}

func checkWork(t *testing.T, start starter) {
	s := start(agentcore.Spec{}, bash("mkdir sub && cd sub && echo one > f"), llmtest.Say("first"), bash("cat f"),
		llmtest.Call("finish", map[string]string{"summary": "second"}))
	same(t, event.Idle, s.State().Status)
	seen := s.Events()
	s.Subscribe(func(e event.Event) { seen = append(seen, e) })
	same(t, "first", ends(t, event.Finished, "")(s.Ask(t.Context(), "write")).Answer)
	must(t, s.Send("read", llm.Image{MediaType: "image/gif", Data: []byte("GIF89a")}))
	same(t, event.Idle, s.State().Status)
	state := ends(t, event.Finished, "")(s.Run(t.Context()))
	same(t, `{"summary":"second"}`, string(state.Result))
	same(t, 4, state.Steps)
	same(t, state, s.State())
	same(t, []string{"one", "second"}, outputs(s)[1:])
	same(t, s.Events(), seen)
}

func checkMisuse(t *testing.T, start starter) {
	s := start(agentcore.Spec{})
	_, err := s.Run(t.Context())
	same(t, true, errors.Is(err, agentcore.ErrNoMessage))
	same(t, true, errors.Is(s.Approve(), agentcore.ErrNotWaiting))
	for want, err := range map[string]error{
		"the message is empty": s.Send(" \n"), "use never, always or risky": s.SetPolicy(security.Policy{Mode: "often"}),
		"must be a variable's": s.SetSecret("A-B", "value"), "no NUL byte": s.SetSecret("A", "\x00"),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	s.Pause()
	same(t, event.Idle, s.State().Status)
}

func checkConfirm(t *testing.T, start starter) {
	s := start(agentcore.Spec{Policy: security.Always()}, bash("echo approved"), bash("touch rejected"), bash("ls; echo free"), llmtest.Say("done"))
	same(t, "bash", ends(t, event.Waiting, "low")(s.Ask(t.Context(), "go")).Pending[0].Name)
	must(t, s.Approve())
	same(t, true, errors.Is(s.Reject("too late"), agentcore.ErrNotWaiting))
	state, err := s.Run(t.Context())
	must(t, err)
	same(t, event.Waiting, state.Status)
	must(t, s.Reject("not that"))
	must(t, s.SetPolicy(security.Never()))
	ends(t, event.Finished, "")(s.Run(t.Context()))
	same(t, []string{"approved", "free"}, outputs(s))
}

func checkSubscriber(t *testing.T, start starter) {
	s := start(agentcore.Spec{Policy: security.Always()}, bash("echo ran"), llmtest.Say("done"))
	s.Subscribe(func(e event.Event) {
		if status, ok := e.Payload.(event.StatusChange); ok && status.Status == event.Waiting {
			if err := s.Approve(); err != nil {
				t.Error(err)
			}
		}
	})
	ends(t, event.Idle, "")(s.Ask(t.Context(), "go"))
	ends(t, event.Finished, "")(s.Run(t.Context()))
	same(t, []string{"ran"}, outputs(s))
}

func checkSecret(t *testing.T, start starter) {
	s := start(agentcore.Spec{Policy: security.Never()}, bash(`echo ${#TOKEN} $TOKEN`), llmtest.Say("done"))
	must(t, s.SetSecret("TOKEN", "made-up-token"))
	ends(t, event.Finished, "")(s.Ask(t.Context(), "go"))
	same(t, []string{"13 " + secret.Placeholder}, outputs(s))
}

func checkPause(t *testing.T, start starter) {
	step, begun, release := held(bash("echo ran"))
	defer release()
	s := start(agentcore.Spec{}, step, func(request llm.Request) (llm.Response, error) {
		return llmtest.Say(request.Messages[len(request.Messages)-1].Text)(request)
	})
	wait := ask(t.Context(), s, "go")
	<-begun
	_, err := s.Run(t.Context())
	same(t, true, errors.Is(err, agentcore.ErrRunning))
	must(t, s.Send("meanwhile"))
	s.Pause()
	release()
	same(t, 1, len(ends(t, event.Paused, agentcore.ReasonRequested)(wait()).Pending))
	same(t, "meanwhile", ends(t, event.Finished, "")(s.Run(t.Context())).Answer)
	same(t, []string{"ran"}, outputs(s))
}

func checkCancel(t *testing.T, start starter) {
	s := start(agentcore.Spec{}, bash("sleep 100"), llmtest.Say("done"))
	ctx, cancel := context.WithCancel(t.Context())
	replied := next[event.Reply](s)
	wait := ask(ctx, s, "go")
	<-replied
	cancel()
	state, err := wait()
	same(t, true, errors.Is(err, context.Canceled))
	ends(t, event.Paused, agentcore.ReasonCancelled)(state, nil)
}

func checkFailure(t *testing.T, start starter) {
	s := start(agentcore.Spec{}, llmtest.Fail(&llm.Error{Kind: llm.NoCredit, Message: "the account is empty"}), llmtest.Say("done"))
	state, err := s.Ask(t.Context(), "go")
	same(t, llm.NoCredit, llm.KindOf(err))
	same(t, event.StatusChange{Status: event.Error, Reason: "no_credit", Detail: err.Error()}, state.StatusChange)
	ends(t, event.Finished, "")(s.Run(t.Context()))
}

func checkLimit(t *testing.T, start starter) {
	s := start(agentcore.Spec{Limits: agentcore.Limits{MaxIterations: 1}}, bash("echo ran"))
	ends(t, event.Paused, budget.MaxIterations)(s.Ask(t.Context(), "go"))
}

func checkExtensions(t *testing.T, start starter) {
	spec := agentcore.Spec{
		Tools:     []tool.Spec{{Name: "bash"}, {Name: "delegate"}},
		Hooks:     hook.Spec{Hooks: []hook.Hook{{Event: hook.UserPromptSubmit, Command: "if grep -q rude; then echo be kind >&2; exit 2; fi"}}},
		Skills:    skill.Spec{Skills: []skill.Skill{{Name: "style", Text: "Answer in verse."}}},
		SubAgents: []delegate.Agent{{Name: "poet", Description: "Writes verse.", Tools: []string{"bash"}}},
	}
	s := start(spec, llmtest.Call("delegate", `{"tasks": [{"agent": "poet", "task": "rhyme"}]}`), llmtest.Say("a couplet"), llmtest.Say("done"))
	err := s.Send("something rude")
	block, blocked := errors.AsType[*intercept.Block](err)
	if !blocked || !strings.Contains(block.Reason, "be kind") || err.Error() != block.Error() {
		t.Fatal(err)
	}
	same(t, 3, ends(t, event.Finished, "")(s.Ask(t.Context(), "go")).Steps)
	same(t, true, strings.Contains(outputs(s)[0], "a couplet"))
	same(t, true, strings.Contains(s.Events()[0].Payload.(event.Briefing).System, "Answer in verse."))
}

func TestWorkspaceConformance(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	workspacetest.Run(t, func(t *testing.T) workspace.Workspace {
		box, err := r.Workspace(t.Context())
		must(t, err)
		return box
	})
}

// BenchmarkStep is one model reply and one bash call.
func BenchmarkStep(b *testing.B) {
	for _, where := range []string{"local", "sandbox", "remote-workspace", "remote"} {
		b.Run(where, func(b *testing.B) {
			var steps []llmtest.Step
			for i := range b.N {
				steps = append(steps, bash(fmt.Sprint("echo ", i)))
			}
			s, err := places()[where](b, agentcore.Spec{Limits: agentcore.Limits{MaxIterations: 1 << 30}}, llmtest.New(append(steps, llmtest.Say("done"))...))
			must(b, err)
			defer s.Close()
			must(b, s.Send("go"))
			b.ResetTimer()
			ends(b, event.Finished, "")(s.Run(b.Context()))
			b.StopTimer()
		})
	}
}
