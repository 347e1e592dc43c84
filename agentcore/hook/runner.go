package hook

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/prompts"
)

const maxBackground = 16

// Runner runs the hooks of one conversation and of its sub-agents.
type Runner struct {
	spec    Spec
	session string

	background sync.WaitGroup
	slots      chan struct{}
	lifetime   context.Context
	end        context.CancelFunc
}

// NewRunner returns the interceptor for a valid Spec.
func NewRunner(spec Spec) *Runner {
	r := &Runner{spec: spec, session: rand.Text(), slots: make(chan struct{}, maxBackground)}
	r.lifetime, r.end = context.WithCancel(context.Background())
	return r
}

// Intercept implements intercept.Interceptor. Only the tool hooks see sub-agents.
func (r *Runner) Intercept(ctx context.Context, moment intercept.Moment) (verdict intercept.Verdict, err error) {
	if moment.SubAgent != "" && moment.Call.Name == "" {
		return verdict, nil
	}
	if moment.Point == intercept.Start {
		for _, problem := range r.spec.LeftOut {
			moment.Note(intercept.TopicLeftOut, problem)
		}
	}
	if moment.Point == intercept.End {
		defer r.drain(ctx)
	}
	for _, hook := range r.spec.Hooks {
		toolName, due := hook.matches(moment)
		if !due {
			continue
		}
		in := newInput(hook.Event, r.session, toolName, moment)
		if hook.Async {
			r.detach(ctx, hook, in, moment)
			continue
		}
		result, err := r.run(ctx, hook, in, moment)
		if err != nil {
			return verdict, err
		}
		if result.objection != "" && moment.Point.CanBlock() {
			verdict.Block = &intercept.Block{By: "hook", Reason: result.objection}
		} else if !result.failed {
			result.context = cmp.Or(result.objection, result.context)
		}
		if result.context != "" && moment.Point != intercept.End {
			verdict.Context = append(verdict.Context, hook.context(result.context))
		}
		if verdict.Block != nil {
			break
		}
	}
	return verdict, nil
}

// matches returns the name under which the matcher knows the moment's tool.
func (h Hook) matches(moment intercept.Moment) (name string, ok bool) {
	if points()[h.Event] != moment.Point {
		return "", false
	}
	if moment.Call.Name == "" {
		return "", true
	}
	matcher, _ := h.matcher() // the spec is valid
	name = toolName(matcher, moment)
	return name, name != ""
}

// context does not repeat, at each resume, what a start hook has said before.
func (h Hook) context(said string) intercept.Context {
	added := intercept.Context{
		Topic: "hook:" + string(h.Event),
		Text:  prompts.Render("hook/context", map[string]any{"Event": h.Event, "Text": said}),
		Once:  h.Event == SessionStart,
	}
	if added.Once {
		added.Topic += fmt.Sprintf(":%08x", crc32.ChecksumIEEE([]byte(said)))
	}
	return added
}

// run runs a hook and logs how it went. An error means that the run itself is over.
func (r *Runner) run(ctx context.Context, hook Hook, in input, moment intercept.Moment) (outcome, error) {
	result, err := r.spec.execute(ctx, hook, in, moment.Env)
	if ctx.Err() != nil || errors.Is(err, workspace.ErrClosed) {
		return result, cmp.Or(ctx.Err(), err)
	} else if err != nil {
		result = failure("it could not be run: %v", err)
	}
	name := fmt.Sprintf("%s %q", hook.Event, text.Line(hook.Command, 80))
	moment.Note("hook", name+": "+cmp.Or(result.objection, "passed"))
	if result.failed {
		result.objection = "the hook " + name + ": " + result.objection
	}
	return result, nil
}

func (r *Runner) detach(ctx context.Context, hook Hook, in input, moment intercept.Moment) {
	select {
	case r.slots <- struct{}{}:
		r.background.Go(func() {
			_, _ = r.run(r.lifetime, hook, in, moment) // it decides nothing
			<-r.slots
		})
	case <-ctx.Done():
	}
}

// drain lets the hooks in the background end, or kills them when ctx does.
func (r *Runner) drain(ctx context.Context) {
	defer r.end()
	defer context.AfterFunc(ctx, r.end)()
	r.background.Wait()
}
