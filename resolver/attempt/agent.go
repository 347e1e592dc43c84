package attempt

import (
	"context"
	"io/fs"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/delegate"
	"github.com/issueresolver/issue-resolver/agentcore/hook"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/skill"
	"github.com/issueresolver/issue-resolver/agentcore/tool/builtin"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// AgentSpec returns the bot's agent for a model: it never waits for a person,
// keeps to the settings, and has the skills, hooks and sub-agents of the
// project's files. Each problem names a file that it does without.
func AgentSpec(
	ctx context.Context, settings config.Config, model llm.Model, system string, project fs.FS,
) (spec agentcore.Spec, problems []error, err error) {
	spec = agentcore.Spec{
		Instructions: system,
		Rules:        settings.Rules(),
		Unattended:   true,
		Limits:       agentcore.Limits{MaxIterations: settings.MaxIterations, MaxCost: float64(settings.MaxCost)},
	}
	spec.Skills, problems = skill.Load(project)
	if slices.Contains(settings.Tools, delegate.Name) {
		agents, more := delegate.Load(project)
		spec.SubAgents = agents
		problems = append(problems, more...)
	}
	if spec.Hooks, err = hook.Load(project); err != nil {
		return spec, problems, err
	}
	spec.Tools, err = toolsFor(ctx, settings, model.Info().Name, project)
	return spec, problems, err
}

// newAgent takes all that instructs the agent from the default branch.
func (a *Attempt) newAgent(ctx context.Context, leftOut *leftOutNews) (*agentcore.Agent, error) {
	o := a.options
	trusted, err := o.Git.FS(o.Task.Trusted)
	if err != nil {
		return nil, err
	}
	spec, problems, err := AgentSpec(ctx, o.Settings, o.Model, o.Brief.System, trusted)
	if err != nil {
		return nil, &config.SettingError{Err: err}
	}
	for _, problem := range problems {
		record.Tellf(o.Log, "%s.", record.Plain(problem.Error()))
	}
	options := []agentcore.Option{agentcore.WithModel(o.Model), agentcore.WithInterceptor(a.steering)}
	if o.Brief.ReadOnly {
		// An agent whose files are discarded cannot mend what a stop hook objects to.
		spec.Hooks.Hooks = slices.DeleteFunc(spec.Hooks.Hooks, func(h hook.Hook) bool { return h.Event == hook.Stop })
	} else {
		options = append(options, agentcore.WithInterceptor(leftOut))
		for name, factory := range builtin.Factories() {
			options = append(options, agentcore.WithFactory(name, a.layer.Watched(factory)))
		}
	}
	for _, extra := range o.Brief.Tools {
		options = append(options, agentcore.WithTool(extra))
	}
	options = append(options, agentcore.WithTool(o.Brief.Finish(a.files))) // last, to replace the built-in one
	if spec.Hooks, err = spec.Hooks.Pin(trusted); err != nil {
		return nil, &config.SettingError{Err: err}
	}
	agent, err := agentcore.NewAgent(spec, options...)
	if err != nil {
		return nil, &config.SettingError{Err: err}
	}
	return agent, nil
}
