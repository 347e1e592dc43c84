package site

import (
	"context"
	"encoding/json"
	"io"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
)

// Watched returns a factory whose tools call LayerOptions.Changed before they answer,
// so that a log never tells of an edit that was not saved.
func (l *Layer) Watched(factory tool.Factory) tool.Factory {
	return func(ctx context.Context, env tool.Env, options json.RawMessage) ([]tool.Tool, error) {
		tools, err := factory(ctx, env, options)
		for i := range tools {
			tools[i] = watchedTool{tools[i], l}
		}
		return tools, err
	}
}

type watchedTool struct {
	tool.Tool
	layer *Layer
}

func (t watchedTool) Bind(arguments string) (tool.Invocation, error) {
	invocation, err := t.Tool.Bind(arguments)
	l, execute := t.layer, invocation.Execute
	invocation.Execute = func(ctx context.Context) (tool.Observation, error) {
		l.copies.pause(1)
		defer l.endCall()
		observation, err := execute(ctx)
		// Even a read can show what a program has written meanwhile.
		if err != nil || !l.used.Load() || invocation.ReadOnly && !l.started.Load() {
			return observation, err
		}
		return observation, l.copy(ctx)
	}
	return invocation, err
}

func (t watchedTool) Close() error {
	if closer, ok := t.Tool.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
