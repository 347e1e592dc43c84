package provider

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
	"github.com/issueresolver/issue-resolver/agentcore/llm/texttools"
)

const (
	// A reasoning model can think for minutes without a byte, and a local one can
	// take longer still to read a prompt.
	usualStall = 5 * time.Minute
	localStall = 15 * time.Minute

	usualPatience = 5 * time.Minute
	// shortPatience applies when a fallback is ready to take over.
	shortPatience = 30 * time.Second
)

// model is one provider's model. It has the catalogue's facts until its server
// has been asked for its own.
type model struct {
	place   place
	adapter wire.Adapter
	keys    []string
	asking  *semaphore.Weighted

	mu         sync.Mutex
	wire       *wire.Model
	lacksTools bool
	asked      bool
}

func newModel(p place, env environment) (*model, error) {
	adapter, err := adapt(p, env)
	if err != nil {
		return nil, err
	}
	m := &model{place: p, adapter: adapter, keys: p.secrets(env), asking: semaphore.NewWeighted(1)}
	m.wire = m.build(wire.Description{})
	return m, nil
}

func (m *model) build(told wire.Description) *wire.Model {
	p := m.place
	known := describe(p, told)
	built := &wire.Model{
		Adapter: m.adapter, Target: p.target(), Facts: known.Info, Secrets: m.keys,
		Effort: known.effort, SideEffort: known.sideEffort, EffortChosen: p.Effort != "", Sampling: told.Sampling,
		Stall: usualStall, Patience: usualPatience,
		Author:       p.Model + "#" + string(p.api()),
		CutsSilently: p.host.name == "ollama",
	}
	if p.host.local {
		built.Stall = localStall
	}
	if p.Fallback != nil {
		built.Patience = shortPatience
	}
	if p.api() == llm.Gemini {
		built.RefusedImage = "image/gif"
	}
	built.Stall = cmp.Or(time.Duration(p.StallSeconds*float64(time.Second)), built.Stall)
	built.Patience = cmp.Or(time.Duration(p.RetrySeconds*float64(time.Second)), built.Patience)
	return built
}

func (m *model) current() (_ *wire.Model, lacksTools, asked bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.wire, m.lacksTools, m.asked
}

// adopt takes in what the server told, and says whether to ask it again.
func (m *model) adopt(told wire.Description, final bool) {
	built := m.build(told)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lacksTools, m.asked = told.LacksTools, final
	if built.Facts != m.wire.Facts || built.Effort != m.wire.Effort || m.place.host.local {
		m.wire = built // else what it has learned from its requests is kept
	}
}

// ask puts the question once to a provider, and to a local server until it answers.
// A failure is left for the first real request to report.
func (m *model) ask(ctx context.Context) {
	if m.asking.Acquire(ctx, 1) != nil {
		return
	}
	defer m.asking.Release(1)
	if _, _, asked := m.current(); asked {
		return
	}
	if m.place.host.local {
		told, answered := askLocal(ctx, m.place)
		m.adopt(told, answered && ctx.Err() == nil)
		return
	}
	probing, cancel := context.WithTimeout(ctx, wire.ProbeTime)
	defer cancel()
	told, _ := m.adapter.Probe(probing)
	m.adopt(told, ctx.Err() == nil)
}

func (m *model) Keys() []string { return m.keys }

func (m *model) Info() llm.Info {
	current, _, _ := m.current()
	return current.Facts
}

func (m *model) Describe(ctx context.Context) llm.Info {
	m.ask(ctx)
	return m.Info()
}

func (m *model) Check(ctx context.Context) error {
	current, _, asked := m.current()
	told, err := current.Check(ctx)
	switch {
	case err != nil:
		return err
	case m.place.host.local:
		m.ask(ctx)
	case told != nil:
		m.adopt(*told, true)
	case !asked:
		m.adopt(wire.Description{}, true)
	}
	return nil
}

func (m *model) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	m.ask(ctx)
	current, lacksTools, _ := m.current()
	switch p := m.place; {
	case p.TextTools || lacksTools:
		return texttools.Wrap(current).Complete(ctx, request)
	case p.api() == llm.Chat && (p.host.local || p.host.name == "compatible" || p.imitation()):
		return texttools.Recover(current).Complete(ctx, request)
	}
	return current.Complete(ctx, request)
}
