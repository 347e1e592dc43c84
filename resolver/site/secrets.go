package site

import (
	"context"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// withSecrets gives each command that the bot runs the secrets that it names.
type withSecrets struct {
	workspace.Workspace
	secrets tool.Secrets
	// granting is the text that must name a secret too: a setting, or the agent's test command.
	// So a workflow's step, or a recipe that a model found, gets none by naming it.
	granting string
}

func (w withSecrets) Run(ctx context.Context, command workspace.Command) (workspace.Result, error) {
	named, err := w.secrets.EnvFor(ctx, strings.Join(command.Args, " "))
	if err != nil {
		return workspace.Result{}, err
	}
	granted, err := w.secrets.EnvFor(ctx, w.granting)
	if err != nil {
		return workspace.Result{}, err
	}
	named = slices.DeleteFunc(named, func(variable string) bool { return !slices.Contains(granted, variable) })
	command.Env = slices.Concat(command.Env, named)
	return w.Workspace.Run(ctx, command)
}
