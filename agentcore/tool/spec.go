package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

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
	// LeftOut, if set, hears what a Factory does without. Call it through DoWithout.
	LeftOut func(problem error)
}

// DoWithout names the parts that a Factory cannot build. It returns them as an
// error if nobody would hear of them.
func (e Env) DoWithout(problems ...error) error {
	if e.LeftOut == nil {
		return errors.Join(problems...)
	}
	for _, problem := range problems {
		e.LeftOut(problem)
	}
	return nil
}

// Secrets hands secrets to the commands that name them. A conversation masks
// all that a tool returns, but a tool that cuts text must mask it first.
type Secrets interface {
	// EnvFor returns NAME=value for each secret that command names.
	EnvFor(ctx context.Context, command string) ([]string, error)
	Mask(text string) string
	Masked(source io.Reader) io.Reader
}

// Single returns the Factory of one tool that takes no options.
func Single(build func(Env) Tool) Factory {
	return func(_ context.Context, env Env, options json.RawMessage) ([]Tool, error) {
		if err := DecodeOptions(options, &struct{}{}); err != nil {
			return nil, err
		}
		return []Tool{build(env)}, nil
	}
}

// DecodeOptions fills into from a Spec's options, and refuses unknown ones.
func DecodeOptions(options json.RawMessage, into any) error {
	if len(options) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(options))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("options: %w", err)
	}
	return nil
}
