// Package agentcore runs coding agents. An Agent is an immutable description:
// a model, instructions, tools, a policy and limits. A Conversation puts one
// to work in a workspace and keeps all that happens in an event log.
package agentcore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/condenser"
	"github.com/issueresolver/issue-resolver/agentcore/delegate"
	"github.com/issueresolver/issue-resolver/agentcore/hook"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/provider"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/skill"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/builtin"
	"github.com/issueresolver/issue-resolver/prompts"
)

// DefaultMaxIterations bounds a conversation whose Spec sets no limit.
const DefaultMaxIterations = 250

// Spec is the serialisable form of an agent. The zero Spec is the default agent.
type Spec struct {
	// Model, if empty, is what provider.FromEnv finds in the environment.
	Model llm.Spec `json:"model"`
	// Instructions is the system prompt.
	Instructions string `json:"instructions,omitempty"`
	// Tools is DefaultTools if nil.
	Tools []tool.Spec `json:"tools"`

	// Skills, Hooks and SubAgents are what their packages' Load functions read
	// from a project. Sub-agents need "delegate" among the Tools.
	Skills    skill.Spec       `json:"skills,omitzero"`
	Hooks     hook.Spec        `json:"hooks,omitzero"`
	SubAgents []delegate.Agent `json:"sub_agents,omitempty"`

	// Rules configure the analyzer that rates each call.
	Rules security.Rules `json:"rules,omitzero"`
	// Policy says which ratings need confirmation: high and unknown by default.
	Policy security.Policy `json:"policy,omitzero"`
	// Unattended rejects at once what would otherwise wait for confirmation.
	Unattended bool `json:"unattended,omitempty"`

	Limits    Limits         `json:"limits,omitzero"`
	Condenser condenser.Spec `json:"condenser,omitzero"`
}

// Limits pause a conversation. Side calls and sub-agents count towards them.
type Limits struct {
	// MaxIterations is the number of model calls in the whole conversation.
	MaxIterations int `json:"max_iterations,omitempty"`
	// MaxCost is in dollars, for the whole conversation. Zero means no limit.
	MaxCost float64 `json:"max_cost,omitempty"`
	// Timeout bounds each Run. Zero means no limit.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// DefaultTools returns bash, read, edit, write and finish.
func DefaultTools() []tool.Spec {
	return []tool.Spec{{Name: "bash"}, {Name: "read"}, {Name: "edit"}, {Name: "write"}, {Name: "finish"}}
}

// Agent is a validated Spec with its live parts. Any number of conversations
// may share one.
type Agent struct {
	spec      Spec
	model     llm.Model
	analyzer  security.Analyzer
	factories map[string]tool.Factory
	// given names the tools that exist once for all conversations.
	given        []string
	interceptors []intercept.Interceptor
}

// Option gives an agent a part that cannot be serialised.
type Option func(*Agent)

// WithModel uses model in place of the one that the Spec names.
func WithModel(model llm.Model) Option { return func(a *Agent) { a.model = model } }

// WithAnalyzer rates calls with analyzer in place of the Spec's rules.
func WithAnalyzer(analyzer security.Analyzer) Option { return func(a *Agent) { a.analyzer = analyzer } }

// WithInterceptor adds an interceptor, which is asked after the Spec's hooks and skills.
func WithInterceptor(interceptor intercept.Interceptor) Option {
	return func(a *Agent) { a.interceptors = append(a.interceptors, interceptor) }
}

// WithFactory lets the Spec's tools use this name.
func WithFactory(name string, factory tool.Factory) Option {
	return func(a *Agent) { a.factories[name] = factory }
}

// WithTool adds a tool, in place of any that has the same name.
func WithTool(added tool.Tool) Option {
	return func(a *Agent) {
		name := added.Definition().Name
		a.factories[name] = func(context.Context, tool.Env, json.RawMessage) ([]tool.Tool, error) {
			return []tool.Tool{added}, nil
		}
		a.given = append(a.given, name)
		if a.toolIndex(name) < 0 {
			a.spec.Tools = append(a.spec.Tools, tool.Spec{Name: name})
		}
	}
}

func (a *Agent) toolIndex(name string) int {
	return slices.IndexFunc(a.spec.Tools, func(spec tool.Spec) bool { return spec.Name == name })
}

// NewAgent fills in the defaults of spec and checks it. It calls no model.
func NewAgent(spec Spec, options ...Option) (*Agent, error) {
	agent := &Agent{spec: withDefaults(spec.clone()), factories: builtin.Factories()}
	for _, option := range options {
		option(agent)
	}
	err := agent.validate()
	if err == nil && agent.analyzer == nil {
		agent.analyzer, err = security.NewStrict(agent.spec.Rules)
	}
	if err == nil && agent.model == nil {
		err = agent.openModel()
	}
	if err != nil {
		return nil, err
	}
	return agent, nil
}

func (a *Agent) openModel() (err error) {
	if a.spec.Model == (llm.Spec{}) {
		a.spec.Model, err = provider.FromEnv(os.Getenv)
		if err != nil {
			return err
		}
	}
	a.model, err = provider.Open(a.spec.Model)
	return err
}

// Spec returns a copy of the agent's specification, with its defaults filled in.
func (a *Agent) Spec() Spec { return a.spec.clone() }

// MarshalJSON returns the Spec, which never holds a key.
func (a *Agent) MarshalJSON() ([]byte, error) { return json.Marshal(a.spec) }

func withDefaults(spec Spec) Spec {
	if spec.Instructions == "" {
		spec.Instructions = prompts.Render("agent/system", nil)
	}
	if spec.Tools == nil {
		spec.Tools = DefaultTools()
	}
	spec.Policy = cmp.Or(spec.Policy, security.Risky(security.High))
	spec.Limits.MaxIterations = cmp.Or(spec.Limits.MaxIterations, DefaultMaxIterations)
	return spec
}

func (a *Agent) validate() error {
	if limits := a.spec.Limits; limits.MaxIterations < 0 || !(limits.MaxCost >= 0) || limits.Timeout < 0 {
		return errors.New("a limit is negative: use zero for the default")
	}
	for _, spec := range a.spec.Tools {
		if a.factories[spec.Name] == nil && spec.Name != delegate.Name {
			known := strings.Join(slices.Sorted(maps.Keys(a.factories)), ", ")
			return fmt.Errorf("unknown tool %q: the tools are %s, %s", spec.Name, known, delegate.Name)
		}
	}
	return errors.Join(
		a.spec.Policy.Validate(),
		a.spec.Skills.Validate(),
		a.spec.Hooks.Validate(),
		delegate.Validate(a.spec.SubAgents),
	)
}

func (s Spec) clone() Spec {
	s.Model = s.Model.Clone()
	s.Tools = slices.Clone(s.Tools)
	for i, spec := range s.Tools {
		s.Tools[i].Options = slices.Clone(spec.Options)
	}
	s.Skills = s.Skills.Clone()
	s.Hooks = s.Hooks.Clone()
	s.SubAgents = slices.Clone(s.SubAgents)
	for i, agent := range s.SubAgents {
		s.SubAgents[i].Tools = slices.Clone(agent.Tools)
	}
	s.Rules.ProtectedPaths = slices.Clone(s.Rules.ProtectedPaths)
	s.Rules.AllowCommands = slices.Clone(s.Rules.AllowCommands)
	s.Rules.DenyCommands = slices.Clone(s.Rules.DenyCommands)
	return s
}
