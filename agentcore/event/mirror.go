package event

import (
	"context"
	"fmt"
	"reflect"
)

// Mirror adds an event of another log, unchanged, to a log in memory, and tells
// the subscribers. One that it already has is ignored, and a gap is an error.
func (l *Log) Mirror(event Event) error {
	l.mu.Lock()
	next := len(l.events)
	if event.Seq == next {
		l.events = append(l.events, event)
	}
	l.deliverAndUnlock()
	if event.Seq > next {
		return fmt.Errorf("event %d came where event %d belongs", event.Seq, next)
	}
	return nil
}

// JSONType is the struct that an Event is in JSON, for deriving its schema.
func JSONType() reflect.Type { return reflect.TypeFor[stored]() }

// Bell returns a channel that is ready once the log has grown, until cancel is
// called. Unlike a subscriber, a reader that waits on it never slows the log.
func (l *Log) Bell() (rung <-chan struct{}, cancel func()) {
	bell := make(chan struct{}, 1)
	return bell, l.Subscribe(func(Event) {
		select {
		case bell <- struct{}{}:
		default:
		}
	})
}

// AwaitDelivery returns once the subscribers that the log now has have had the
// event at seq. A subscriber must not call it.
func (l *Log) AwaitDelivery(ctx context.Context, seq int) error {
	l.mu.Lock()
	done := l.delivered > seq
	if !done && l.progress == nil {
		l.progress = make(chan struct{})
	}
	progress := l.progress
	l.mu.Unlock()
	if done {
		return nil
	}
	select {
	case <-progress:
		return l.AwaitDelivery(ctx, seq)
	case <-ctx.Done():
		return ctx.Err()
	}
}
