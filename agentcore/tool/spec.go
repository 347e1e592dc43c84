package tool

import (
	"context"
	"encoding/json"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// Spec is the serialisable form of a tool: a factory's name and its options.
type Spec struct {
	Name    string          `json:"name"`
	Options json.RawMessage `json:"options,omitempty"`
}

// Factory builds, for one conversation, the tools that a Spec stands for.
type Factory func(ctx context.Context, env Env, options json.RawMessage) ([]Tool, error)

// Env is what a conversation lends to its tools.
type Env struct {
	Workspace workspace.Workspace
	// Secrets is never nil.
	Secrets Secrets
}

// Secrets hands secrets to the commands that name them.
type Secrets interface {
	// EnvFor returns NAME=value for each secret that command names.
	EnvFor(ctx context.Context, command string) ([]string, error)
}
