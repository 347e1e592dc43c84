// Package event holds a conversation's only history: typed events in an
// append-only, versioned log. Prompts, state, cost and summaries derive from it.
package event

import (
	"encoding/json"
	"fmt"
	"time"
)

// Version is the newest format that this package reads and writes. Format 2 adds
// Event.Branch. An event without one is written in format 1, which older releases read too.
const Version = 2

// Event is one entry of a log.
type Event struct {
	// Seq is the event's position in its log, from zero.
	Seq  int
	Time time.Time
	// Branch, unless it is zero, says which of the log's branches has the event. See [Log.Branch].
	Branch  int
	Payload Payload
}

// Payload is what happened. The types in this package are all that there are.
type Payload interface {
	masked(mask Mask) Payload
}

// stored is an event as one line of JSON. The payload stands under the name of
// its kind, so a line decodes in one pass.
type stored struct {
	Version int       `json:"v"`
	Seq     int       `json:"seq"`
	Time    time.Time `json:"time"`
	Branch  int       `json:"branch,omitempty"`

	Briefing     *Briefing     `json:"briefing,omitempty"`
	Message      *Message      `json:"message,omitempty"`
	Reply        *Reply        `json:"reply,omitempty"`
	Observation  *Observation  `json:"observation,omitempty"`
	Rejection    *Rejection    `json:"rejection,omitempty"`
	Condensation *Condensation `json:"condensation,omitempty"`
	StatusChange *StatusChange `json:"status,omitempty"`
	Approval     *Approval     `json:"approval,omitempty"`
	PolicyChange *PolicyChange `json:"policy,omitempty"`
	SideCall     *SideCall     `json:"side_call,omitempty"`
	Note         *Note         `json:"note,omitempty"`
}

// exchange moves a payload between its typed field and the interface,
// whichever of the two holds it.
func (s *stored) exchange(payload *Payload) {
	exchange(&s.Briefing, payload)
	exchange(&s.Message, payload)
	exchange(&s.Reply, payload)
	exchange(&s.Observation, payload)
	exchange(&s.Rejection, payload)
	exchange(&s.Condensation, payload)
	exchange(&s.StatusChange, payload)
	exchange(&s.Approval, payload)
	exchange(&s.PolicyChange, payload)
	exchange(&s.SideCall, payload)
	exchange(&s.Note, payload)
}

func exchange[P Payload](field **P, payload *Payload) {
	if *field != nil {
		*payload = **field
	} else if value, ok := (*payload).(P); ok {
		*field = new(value)
	}
}

// MarshalJSON returns the stored form, which is one line.
func (e Event) MarshalJSON() ([]byte, error) {
	line := stored{Version: 1, Seq: e.Seq, Time: e.Time, Branch: e.Branch}
	if e.Branch != 0 {
		line.Version = 2
	}
	line.exchange(&e.Payload)
	return json.Marshal(line)
}

// UnmarshalJSON reads the stored form.
func (e *Event) UnmarshalJSON(data []byte) error {
	var line stored
	err := json.Unmarshal(data, &line)
	if line.Version > Version {
		return fmt.Errorf("it has format version %d and this release reads up to %d: upgrade", line.Version, Version)
	}
	if err != nil {
		return err
	}
	*e = Event{Seq: line.Seq, Time: line.Time, Branch: line.Branch}
	line.exchange(&e.Payload)
	if e.Payload == nil || line.Version < 1 {
		return fmt.Errorf("it is no event of a format up to version %d", Version)
	}
	return nil
}
