package tool

import (
	"context"
	"encoding/json"
	"io"
)

// Adjusted returns a factory whose tools pass each checked call through adjust.
func (f Factory) Adjusted(adjust func(Invocation) Invocation) Factory {
	return func(ctx context.Context, env Env, options json.RawMessage) ([]Tool, error) {
		tools, err := f(ctx, env, options)
		for i := range tools {
			tools[i] = adjusted{tools[i], adjust}
		}
		return tools, err
	}
}

type adjusted struct {
	Tool
	adjust func(Invocation) Invocation
}

func (t adjusted) Bind(arguments string) (Invocation, error) {
	invocation, err := t.Tool.Bind(arguments)
	return t.adjust(invocation), err
}

func (t adjusted) Close() error {
	if closer, ok := t.Tool.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
