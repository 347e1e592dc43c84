package webhook_test

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/story"
)

// stepsDone counts the calls that have succeeded in a history.
func stepsDone(request llm.Request) (done int) {
	for _, message := range request.Messages {
		if len(message.Results) > 0 && !message.Results[0].IsError {
			done++
		}
	}
	return done
}

// byTurn plays steps from wherever a history stands, so one model serves any
// number of runs, resumed ones too.
func byTurn(steps ...llmtest.Step) llmtest.Step {
	return func(request llm.Request) (llm.Response, error) {
		return steps[min(stepsDone(request), len(steps)-1)](request)
	}
}

// atAQuarter makes each reply cost $0.25.
func atAQuarter(step llmtest.Step) llmtest.Step {
	return func(request llm.Request) (llm.Response, error) {
		response, err := step(request)
		response.Cost = 0.25
		return response, err
	}
}

// gatedModel fixes the bug, and can be made to think before it finishes.
type gatedModel struct {
	*llmtest.Model
	closed   atomic.Bool
	thinking atomic.Int32
	opened   chan struct{}
	open     func()
}

func newGatedModel() *gatedModel {
	m := &gatedModel{opened: make(chan struct{})}
	m.open = sync.OnceFunc(func() { close(m.opened) })
	m.Model = llmtest.New().ThenAlways(atAQuarter(byTurn(story.Fix()...)))
	return m
}

func (m *gatedModel) Complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	if m.closed.Load() && stepsDone(request) > 0 {
		m.thinking.Add(1)
		defer m.thinking.Add(-1)
		select {
		case <-m.opened:
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return llm.Response{}, ctx.Err()
	}
	return m.Model.Complete(ctx, request)
}

// midRun labels the issue, and waits until the run has edited a file and is thinking.
func (r *rig) midRun() *rig {
	r.T.Helper()
	r.model.closed.Store(true)
	r.settle(r.Label())
	eventually(r.T, "the model is thinking", func() bool { return r.model.thinking.Load() == 1 })
	return r
}
