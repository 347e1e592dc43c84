package site

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// Prove tests tree against before, in fresh layers that hold nothing of the agent's.
func (s *Site) Prove(ctx context.Context, before, tree, testCommand string) (proof.Report, error) {
	repo := s.options.Git
	if _, err := s.frozen.wait(ctx); err != nil {
		return proof.Report{}, err
	}
	// A deadline is for the tests: the proof names the one that it cut short.
	reading := context.WithoutCancel(ctx)
	change, compared := repo.Compare(reading, before, tree)
	stale, differed := s.manifestsDiffer(reading, before)
	base, readBase := repo.FS(before)
	changed, readChanged := repo.FS(tree)
	if err := errors.Join(compared, differed, readBase, readChanged); err != nil {
		return proof.Report{}, err
	}
	// The check is the one from before the change, which therefore cannot swap it,
	// unless the change brings the first.
	commands := s.override(recipe.Detect(base, change.Paths()))
	if commands.Check == "" {
		commands = s.override(recipe.Detect(changed, change.Paths()))
	}
	return proof.Prove(ctx, proof.Request{
		Base: base, Changed: changed, Paths: change.Paths(), TestCommand: testCommand, Secrets: s.options.Secrets,
		Recipe: commands, Stale: stale || !s.commands.Covers(commands),
		Open: func(ctx context.Context, include func(string) bool) (workspace.Workspace, error) {
			included := func(file git.FileChange) bool { return slices.ContainsFunc(file.Paths(), include) }
			subset, err := repo.Subset(ctx, change, included)
			if err != nil {
				return nil, err
			}
			layer, err := s.openSandbox(ctx, subset.Tree)
			return withSecrets{layer, s.options.Secrets}, err
		},
	})
}

// withSecrets gives each command that the bot runs the secrets that it names.
type withSecrets struct {
	workspace.Workspace
	secrets tool.Secrets
}

func (w withSecrets) Run(ctx context.Context, command workspace.Command) (workspace.Result, error) {
	named, err := w.secrets.EnvFor(ctx, strings.Join(command.Args, " "))
	if err != nil {
		return workspace.Result{}, err
	}
	command.Env = slices.Concat(command.Env, named)
	return w.Workspace.Run(ctx, command)
}
