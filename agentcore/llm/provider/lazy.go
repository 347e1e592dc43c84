package provider

import (
	"context"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// lazy keeps the catalogue, a cloud's credentials and questions to a local server
// off the caller's path until the model is first used.
type lazy struct {
	place  place
	mu     sync.Mutex
	latest *connection
}

// connection is one attempt to learn of a model, which all callers share.
type connection struct {
	began time.Time
	ready chan struct{}
	// These are set before ready closes.
	model   llm.Model
	unheard bool
}

func (l *lazy) connection() *connection {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.latest == nil {
		c := &connection{began: time.Now(), ready: make(chan struct{})}
		l.latest = c
		go func() {
			defer close(c.ready)
			c.model, c.unheard = connect(l.place)
		}()
	}
	return l.latest
}

// Info cannot be cancelled, so it waits only briefly for a server that is loading
// its model. Until then it gives what is assumed of any.
func (l *lazy) Info() llm.Info {
	c := l.connection()
	select {
	case <-c.ready:
	case <-time.After(time.Until(c.began.Add(askTime))):
	}
	select {
	case <-c.ready:
		return c.model.Info()
	default:
		info, _ := describe(l.place, served{})
		return info
	}
}

func (l *lazy) Keys() []string { return l.place.Keys() }

func (l *lazy) Check(ctx context.Context) error {
	return l.use(ctx, func(model llm.Model) error { return llm.Check(ctx, model) })
}

func (l *lazy) Complete(ctx context.Context, request llm.Request) (response llm.Response, err error) {
	err = l.use(ctx, func(model llm.Model) (err error) {
		response, err = model.Complete(ctx, request)
		return err
	})
	return response, err
}

func (l *lazy) use(ctx context.Context, do func(llm.Model) error) error {
	c := l.connection()
	select {
	case <-c.ready:
	case <-ctx.Done():
		return ctx.Err()
	}
	err := do(c.model)
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.unheard && err != nil && l.latest == c {
		l.latest = nil // the server may not have been up, so it is asked again
	}
	return err
}
