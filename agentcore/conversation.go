package agentcore

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/issueresolver/issue-resolver/agentcore/budget"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/hook"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/prompts"
)

// Conversation is an agent at work. Its methods are safe for concurrent use,
// also from a subscriber.
type Conversation struct {
	agent     *Agent
	workspace workspace.Workspace
	log       *event.Log
	secrets   *secret.Registry
	budget    *budget.Budget
	shared    *budget.Budget
	tools     toolbox
	owned     []io.Closer

	interceptors []intercept.Interceptor
	started      atomic.Bool

	// parent and kind are set in a sub-agent's conversation.
	parent  *Conversation
	kind    string
	subLogs sync.Map

	confirming, spawning sync.Mutex

	mu      sync.Mutex
	replay  replay
	running bool
	pausing bool
}

// ConversationOption sets up a conversation. What the caller passes in, the
// caller closes.
type ConversationOption func(*Conversation)

// WithWorkspace says where the tools act. The default is the current folder,
// in this process and without a sandbox.
func WithWorkspace(where workspace.Workspace) ConversationOption {
	return func(c *Conversation) { c.workspace = where }
}

// WithLog keeps the events in log, and resumes the conversation that it holds.
// The default is a log in memory.
func WithLog(log *event.Log) ConversationOption { return func(c *Conversation) { c.log = log } }

// WithSecrets uses a registry that the caller has filled.
func WithSecrets(secrets *secret.Registry) ConversationOption {
	return func(c *Conversation) { c.secrets = secrets }
}

// WithBudget also holds the conversation to a budget that others share. Nil means none.
func WithBudget(shared *budget.Budget) ConversationOption {
	return func(c *Conversation) { c.shared = shared }
}

// NewConversation builds the agent's tools and replays the log, if it has events.
func NewConversation(ctx context.Context, agent *Agent, options ...ConversationOption) (*Conversation, error) {
	c := &Conversation{agent: agent, log: &event.Log{}, secrets: secret.NewRegistry()}
	c.replay.state.Status, c.replay.policy = event.Idle, agent.spec.Policy
	for _, option := range options {
		option(c)
	}
	if err := c.open(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Conversation) open(ctx context.Context) error {
	for _, key := range slices.Concat(c.agent.spec.Model.Keys(), llm.Keys(c.agent.model)) {
		c.secrets.Hide(key)
	}
	c.log.SetMask(c.secrets.Mask)
	if c.workspace == nil {
		local, err := workspace.NewLocal(".")
		if err != nil {
			return err
		}
		c.workspace, c.owned = local, append(c.owned, local)
	}
	state, limits := c.State(), c.agent.spec.Limits
	allowed := budget.Amount{Steps: limits.MaxIterations, Cost: limits.MaxCost}
	spent := budget.Amount{Steps: state.Steps, Cost: state.Cost, Guessed: state.CostGuessed}
	c.budget = budget.Within(c.shared, allowed, spent)
	if c.parent != nil {
		c.budget = c.parent.budget.Share(limits.MaxIterations)
		c.interceptors = c.parent.interceptors
	} else {
		builtIn := []intercept.Interceptor{hook.NewRunner(c.agent.spec.Hooks), c.agent.spec.Skills}
		c.interceptors = slices.Concat(builtIn, c.agent.interceptors)
	}
	if err := c.tools.build(ctx, c.agent, c.env(), c.spawn); err != nil {
		return err
	}
	if state.Status == event.Running {
		if err := c.recoverFromCrash(state); err != nil {
			return err
		}
	}
	if err := c.brief(); err != nil {
		return err
	}
	if err := c.deliver(); err != nil {
		return err
	}
	c.started.Store(true)
	_, err := c.consult(ctx, intercept.Moment{Point: intercept.Start})
	return err
}

func (c *Conversation) env() tool.Env { return tool.Env{Workspace: c.workspace, Secrets: c.secrets} }

// recoverFromCrash answers the calls that may have run, so that none runs twice.
func (c *Conversation) recoverFromCrash(state State) error {
	for _, call := range state.Pending {
		if err := c.observe(call, interrupted()); err != nil {
			return err
		}
	}
	return c.log.Append(event.StatusChange{
		Status: event.Paused, Reason: ReasonInterrupted, Detail: "the process ended during a run",
	})
}

func interrupted() tool.Observation {
	return tool.Observation{Text: prompts.Render("agent/interrupted", nil), IsError: true}
}

func (c *Conversation) brief() error {
	spec := &c.agent.spec
	briefing := event.Briefing{
		Model: c.agent.model.Info().Name, System: spec.Skills.System(spec.Instructions), Tools: c.tools.definitions(),
	}
	if sameJSON(c.log.Masked(briefing), read(c, func(r *replay) event.Briefing { return r.history.Briefing() })) {
		return nil
	}
	return c.log.Append(briefing)
}

// read brings the replay up to date with the log and looks at it.
func read[T any](c *Conversation, look func(*replay) T) T {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.catchUp()
	return look(&c.replay)
}

// catchUp needs c.mu.
func (c *Conversation) catchUp() {
	for _, e := range c.log.Since(c.replay.seen) {
		c.replay.apply(e)
	}
}

// State returns where the conversation stands.
func (c *Conversation) State() State {
	return read(c, func(r *replay) State {
		state := r.state
		state.Pending = r.history.Pending()
		return state
	})
}

// Events returns the log so far. The caller must not change it.
func (c *Conversation) Events() []event.Event { return c.log.Since(0) }

// Subscribe calls notify with each later event, in order, until cancel is called.
func (c *Conversation) Subscribe(notify func(event.Event)) (cancel func()) {
	return c.log.Subscribe(notify)
}

// Secrets returns the registry whose secrets commands can name. It may be
// changed at any time.
func (c *Conversation) Secrets() *secret.Registry { return c.secrets }

// Close ends what the conversation started. No Run may be under way.
func (c *Conversation) Close() error {
	var failure error
	if c.started.Swap(false) {
		failure = c.end()
	}
	for _, closer := range slices.Concat(c.tools.closers(), c.owned) {
		failure = errors.Join(failure, closer.Close())
	}
	return failure
}
