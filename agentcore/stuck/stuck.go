// Package stuck notices an agent that goes round in circles.
package stuck

import (
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/event"
)

// Cause is the cause of the message that nudges an agent out of a loop.
const Cause = "stuck"

// Loop is a pattern in the latest steps.
type Loop struct {
	Name        string
	Description string
	// Stop says that a nudge has not helped, or cannot.
	Stop bool
}

const (
	// window is how many steps a nudge or a refusal is remembered for.
	window       = 12
	maxRefusals  = 5
	maxOverflows = 3
)

// Detector follows a log. A message from the user gives it a fresh start. The
// zero Detector is ready to use.
type Detector struct {
	steps      []step
	sinceNudge int
	nudged     bool
	overflows  int
}

// Apply takes in the next event of the log.
func (d *Detector) Apply(e event.Event) {
	switch payload := e.Payload.(type) {
	case event.Message:
		switch payload.Cause {
		case "":
			*d = Detector{}
		case Cause:
			d.nudged, d.sinceNudge = true, 0
		}
	case event.Reply:
		d.steps = append(d.steps[max(len(d.steps)+1-window, 0):], newStep(payload.Message.Calls))
		d.sinceNudge++
		d.overflows = 0
	case event.Observation:
		if len(d.steps) > 0 {
			d.steps[len(d.steps)-1].observe(payload)
		}
	case event.Rejection:
		if len(d.steps) > 0 {
			d.steps[len(d.steps)-1].refused = true
		}
	case event.Condensation:
		if payload.Overflow {
			d.overflows++
		}
	}
}

// Check returns the loop that the agent is in, if any.
func (d *Detector) Check() (Loop, bool) {
	if d.overflows >= maxOverflows {
		return Loop{"overflow", "the history is still too long for the model after condensing", true}, true
	}
	refused := slices.DeleteFunc(slices.Clone(d.steps), func(s step) bool { return !s.refused })
	if len(refused) >= maxRefusals {
		return Loop{"refusals", "its calls were refused again and again", true}, true
	}
	steps, warned := d.steps, d.nudged && d.sinceNudge <= window
	if warned {
		steps = steps[len(steps)-d.sinceNudge:]
	}
	switch {
	case repeats(steps, 3, 1, func(a, b step) bool { return a.calls == 0 && b.calls == 0 }):
		return Loop{"talk", "replies without any action", warned}, true
	case repeats(steps, 3, 1, step.same):
		return Loop{"repeat", "the same action gives the same result", warned}, true
	case repeats(steps, 4, 1, step.sameError):
		return Loop{"error", "the same error comes back", warned}, true
	case repeats(steps, 6, 2, step.same):
		return Loop{"alternate", "two actions alternate without progress", warned}, true
	}
	return Loop{}, false
}

// repeats reports whether the last length steps repeat with this period.
func repeats(steps []step, length, period int, equal func(a, b step) bool) bool {
	if len(steps) < length {
		return false
	}
	for i := len(steps) - length + period; i < len(steps); i++ {
		if !equal(steps[i], steps[i-period]) {
			return false
		}
	}
	return true
}
