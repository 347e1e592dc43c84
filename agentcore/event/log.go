package event

import (
	"io"
	"slices"
	"sync"
)

// Store keeps a log's events beyond the life of the process. If it is also an
// io.Closer, closing the log closes it.
type Store interface {
	// Append returns once the event would survive the death of the process.
	Append(event Event) error
}

// Log is an append-only list of events, safe for concurrent use. The zero Log
// is empty and lives in memory.
type Log struct {
	mu          sync.Mutex
	store       Store
	mask        Mask
	events      []Event
	subscribers []*subscriber
	delivered   int
	delivering  bool
	progress    chan struct{} // closed by the next delivery, if anyone waits for it
}

type subscriber struct {
	from   int
	notify func(Event)
}

// NewLog returns a log that holds earlier events and adds new ones to store.
func NewLog(store Store, earlier []Event) *Log {
	return &Log{store: store, events: earlier, delivered: len(earlier)}
}

// SetMask makes the log hide secrets in each event before it is stored or seen.
func (l *Log) SetMask(mask Mask) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mask = mask
}

// Masked returns the payload as Append would record it.
func (l *Log) Masked(payload Payload) Payload {
	l.mu.Lock()
	mask := l.mask
	l.mu.Unlock()
	if mask == nil {
		return payload
	}
	return payload.masked(mask)
}

// Append masks the payload, stores it and tells the subscribers.
func (l *Log) Append(payload Payload) error {
	if err := l.Record(payload); err != nil {
		return err
	}
	l.Notify()
	return nil
}

// deliverAndUnlock lets one goroutine at a time call the subscribers, without
// the lock, so that they see events in order and may append their own.
func (l *Log) deliverAndUnlock() {
	if !l.delivering {
		l.delivering = true
		for ; l.delivered < len(l.events); l.delivered++ {
			event, subscribers := l.events[l.delivered], l.subscribers
			l.mu.Unlock()
			for _, s := range subscribers {
				if event.Seq >= s.from {
					s.notify(event)
				}
			}
			l.mu.Lock()
			if l.progress != nil {
				close(l.progress)
				l.progress = nil
			}
		}
		l.delivering = false
	}
	l.mu.Unlock()
}

// Since returns the events from position seq on. The caller must not change them.
func (l *Log) Since(seq int) []Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.events[min(max(seq, 0), len(l.events)):])
}

// Subscribe calls notify with each later event, in order, until cancel is
// called. A slow subscriber slows whoever appends.
func (l *Log) Subscribe(notify func(Event)) (cancel func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	added := &subscriber{from: len(l.events), notify: notify}
	l.subscribers = append(slices.Clip(l.subscribers), added)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.subscribers = slices.DeleteFunc(slices.Clone(l.subscribers), func(s *subscriber) bool { return s == added })
	}
}

// Close releases the store.
func (l *Log) Close() error {
	if closer, ok := l.store.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
