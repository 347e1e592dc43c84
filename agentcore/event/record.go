package event

import (
	"fmt"
	"time"
)

// Record is Append for a caller that holds a lock which a subscriber may want.
// The subscribers hear of the event at the next Notify or Append.
func (l *Log) Record(payload Payload) error { return l.add(0, l.Masked(payload)) }

func (l *Log) add(branch int, payload Payload) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now().UTC().Truncate(time.Millisecond)
	event := Event{Seq: len(l.events), Time: now, Branch: branch, Payload: payload}
	if l.store != nil {
		if err := l.store.Append(event); err != nil {
			return fmt.Errorf("write the event log: %w", err)
		}
	}
	l.events = append(l.events, event)
	return nil
}

// Notify tells the subscribers of the events that they have not heard of.
func (l *Log) Notify() {
	l.mu.Lock()
	l.deliverAndUnlock()
}
