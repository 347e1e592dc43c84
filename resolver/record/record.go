// Package record defines the facts that the pipeline keeps in a run's event
// log. Every comment, page and resumed run derives from them, so their JSON is
// part of the log's format.
package record

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
)

// Fact is something that the pipeline records.
type Fact interface {
	Topic() string
}

// Append adds a fact to a log.
func Append(log *event.Log, fact Fact) error {
	data, err := json.Marshal(fact)
	if err != nil {
		return err
	}
	return log.Append(event.Note{Topic: fact.Topic(), Data: data})
}

// Read returns the fact in an event, if it is one of this type. The facts of a branch are read from its own log.
func Read[F Fact](e event.Event) (fact F, ok bool) {
	note, isNote := e.Payload.(event.Note)
	if !isNote || e.Branch != 0 || note.Topic != fact.Topic() {
		return fact, false
	}
	err := json.Unmarshal(note.Data, &fact)
	return fact, err == nil
}

// Last returns the newest fact of a type in a log.
func Last[F Fact](log *event.Log) (none F, ok bool) {
	for _, e := range slices.Backward(log.Since(0)) {
		if fact, ok := Read[F](e); ok {
			return fact, true
		}
	}
	return none, false
}

// All returns the facts of a type in a log, oldest first.
func All[F Fact](log *event.Log) (facts []F) {
	for _, e := range log.Since(0) {
		if fact, ok := Read[F](e); ok {
			facts = append(facts, fact)
		}
	}
	return facts
}

// Elapsed is how long a run has been worked on. It leaves out the waits between
// one worker's last event and the next worker's first.
func Elapsed(events []event.Event) (total time.Duration) {
	for i := 1; i < len(events); i++ {
		if stage, _ := Read[Stage](events[i]); stage != Preparing {
			total += events[i].Time.Sub(events[i-1].Time)
		}
	}
	return total
}
