package event

// Branch returns a log for one of several conversations that are kept in l, with
// the events that it has had so far. Each of its events is also added to l, under
// the branch's number, which must not be zero. So l stays the whole history and
// the whole bill. Add events through only one of the logs returned for a number.
func (l *Log) Branch(number int) *Log {
	l.mu.Lock()
	defer l.mu.Unlock()
	var earlier []Event
	for _, e := range l.events {
		if e.Branch == number {
			earlier = append(earlier, Event{Seq: len(earlier), Time: e.Time, Payload: e.Payload})
		}
	}
	branch := NewLog(branchStore{l, number}, earlier)
	branch.SetMask(l.mask)
	branch.Subscribe(func(Event) { l.Notify() })
	return branch
}

type branchStore struct {
	whole  *Log
	number int
}

// Append implements Store.
func (s branchStore) Append(e Event) error { return s.whole.add(s.number, e.Payload) }
