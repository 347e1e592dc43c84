package site

import (
	"context"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
)

// Watched returns a factory whose tools call LayerOptions.Changed before they answer,
// so that a log never tells of an edit that was not saved.
func (l *Layer) Watched(factory tool.Factory) tool.Factory { return factory.Adjusted(l.watch) }

func (l *Layer) watch(invocation tool.Invocation) tool.Invocation {
	execute := invocation.Execute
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
	return invocation
}
