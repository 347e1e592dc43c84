package client

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/coder/websocket/wsjson"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/server/api"
)

// Each pause is within a third of its delay.
const shortestDelay, longestDelay = 37500 * time.Microsecond, 3750 * time.Millisecond

// catchUp mirrors by REST, so that it also works while the stream is down or
// is busy with the subscriber that made the call.
func (c *Conversation) catchUp(ctx context.Context) error {
	for {
		var page api.Page
		if err := c.call(ctx, http.MethodGet, fmt.Sprint("/events?from=", len(c.Events())), nil, &page); err != nil {
			return err
		}
		for _, e := range page.Events {
			if err := c.log.Mirror(e); err != nil {
				return err
			}
		}
		if len(page.Events) == 0 || len(c.Events()) >= page.Total {
			return nil
		}
	}
}

// follow keeps a stream open until Close, or until the server will never give one.
func (c *Conversation) follow() {
	pauses := &backoff.ExponentialBackOff{
		InitialInterval:     shortestDelay,
		MaxInterval:         longestDelay,
		Multiplier:          2,
		RandomizationFactor: 1.0 / 3,
	}
	listen := func() (any, error) {
		before := len(c.Events())
		err := c.stream()
		if final(err) {
			return nil, backoff.Permanent(err)
		}
		if len(c.Events()) > before {
			pauses.Reset()
		}
		return nil, err
	}
	_, _ = backoff.Retry(c.ctx, listen, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
}

func (c *Conversation) stream() error {
	socket, err := c.server.dial(c.ctx, c.path(fmt.Sprint("/stream?from=", len(c.Events()))))
	if err != nil {
		return err
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(maxAnswer)
	for {
		var e event.Event
		if err := wsjson.Read(c.ctx, socket, &e); err != nil {
			return err
		}
		c.mirroring.Store(true)
		err := c.log.Mirror(e)
		c.mirroring.Store(false)
		if err != nil {
			return err
		}
	}
}

// final reports a refusal that asking again cannot change.
func final(err error) bool {
	code := codeOf(err)
	return code == api.NotFound || code == api.Unauthorized || code == api.Invalid
}
