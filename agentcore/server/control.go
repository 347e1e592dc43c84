package server

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/server/api"
)

// run is a Run that outlives the request which started it.
type run struct {
	conversation *agentcore.Conversation
	cancel       context.CancelCauseFunc
	done         chan struct{}
	err          error // set before done closes
}

func (r *run) wait(ctx context.Context) error {
	select {
	case <-r.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// settle waits for a run that has logged its end, so that a client that acts
// on that event never finds it still under way.
func (h *hosted) settle(ctx context.Context) error {
	if r := h.run.Load(); r != nil && r.conversation.State().Status != event.Running {
		return r.wait(ctx)
	}
	return nil
}

// control calls do while no other request changes the conversation.
func (h *hosted) control(ctx context.Context, wanted need, do func(lease) error) error {
	l, err := h.lease(ctx, wanted)
	if err != nil {
		return err
	}
	defer l.release()
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.settle(l.ctx); err != nil {
		return err
	}
	return do(l)
}

func (h *hosted) describe(ctx context.Context) (described api.Conversation, err error) {
	err = h.control(ctx, needLog, func(l lease) error {
		described = api.Conversation{
			Listed: h.record.Listed, Running: h.run.Load() != nil, MissingSecrets: h.missing,
			State: l.follower.State(), Events: len(l.log.Since(0)),
		}
		return nil
	})
	return described, err
}

func (h *hosted) send(ctx context.Context, message api.Message) error {
	if strings.TrimSpace(message.Text) == "" && len(message.Images) == 0 {
		return refuse(api.Invalid, "the message is empty")
	}
	err := h.control(ctx, needAgent, func(l lease) error {
		return l.conversation.SendContext(l.ctx, event.Message{Text: message.Text, Images: message.Images})
	})
	if block, ok := errors.AsType[*intercept.Block](err); ok {
		return &api.Error{Code: api.Blocked, Message: block.Reason, By: block.By}
	}
	return err
}

func (h *hosted) start(ctx context.Context, _ nothing) (started api.Started, err error) {
	own, err := h.lease(context.Background(), needAgent)
	if err != nil {
		return started, err
	}
	runCtx, cancel := context.WithCancelCause(own.ctx)
	r := &run{conversation: own.conversation, cancel: cancel, done: make(chan struct{})}
	launched := false
	err = h.control(ctx, needLog, func(lease) (err error) {
		launched = h.run.CompareAndSwap(nil, r)
		if !launched {
			return agentcore.ErrRunning
		}
		started.Seq, err = h.launch(runCtx, r, own.release)
		return err
	})
	if !launched {
		cancel(nil)
		own.release()
	}
	return started, err
}

// launch returns the position of the run's first event, or why there is none.
func (h *hosted) launch(ctx context.Context, r *run, release func()) (int, error) {
	began, once := make(chan int, 1), new(sync.Once)
	defer r.conversation.Subscribe(func(e event.Event) {
		if status, ok := e.Payload.(event.StatusChange); ok && status.Status == event.Running {
			once.Do(func() { began <- e.Seq })
		}
	})()
	h.server.background.Go(func() {
		var state agentcore.State
		state, r.err = r.conversation.Run(ctx)
		h.suspect.Store(state.Status == event.Error && state.Reason == "")
		h.run.Store(nil)
		close(r.done)
		release()
	})
	select {
	case seq := <-began:
		return seq, nil
	case <-r.done:
		if len(began) > 0 {
			return <-began, nil
		}
		return 0, r.err
	}
}

func (h *hosted) pause(context.Context, nothing) error {
	if r := h.run.Load(); r != nil {
		r.conversation.Pause()
	}
	return nil
}

func (h *hosted) cancel(ctx context.Context, _ nothing) error {
	r := h.run.Load()
	if r == nil {
		return nil
	}
	r.cancel(errors.New("a client cancelled the run"))
	return r.wait(ctx)
}

func (h *hosted) confirm(ctx context.Context, answer api.Confirmation) error {
	return h.control(ctx, needAgent, func(l lease) error {
		switch state := l.conversation.State(); {
		case state.Status != event.Waiting:
			return agentcore.ErrNotWaiting
		case state.Pending[0].ID != answer.CallID:
			return refuse(api.NotWaiting, "the call that is waiting has the id %q: "+
				"look at it, and send that as call_id", state.Pending[0].ID)
		case answer.Approve:
			return l.conversation.Approve()
		}
		return l.conversation.Reject(answer.Reason)
	})
}

func (h *hosted) setPolicy(ctx context.Context, policy security.Policy) error {
	if err := policy.Validate(); err != nil {
		return blame(api.Invalid, err)
	}
	return h.control(ctx, needAgent, func(l lease) error { return l.conversation.SetPolicy(policy) })
}
