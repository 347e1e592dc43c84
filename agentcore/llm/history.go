package llm

import (
	"errors"
	"fmt"
	"slices"
)

// ValidateHistory checks the rules that every provider holds a request to: it
// starts and ends with the user, and each call has exactly one result, in the
// very next message.
func ValidateHistory(messages []Message) error {
	if len(messages) == 0 || messages[0].Role != User || messages[len(messages)-1].Role != User {
		return errors.New("a history must start and end with a user message")
	}
	var open []Call
	for i := range messages {
		if err := validateMessage(&messages[i], open); err != nil {
			return fmt.Errorf("message %d: %w", i, err)
		}
		open = messages[i].Calls
	}
	return nil
}

// validateMessage checks a message against the calls of the one before it.
func validateMessage(message *Message, open []Call) error {
	switch {
	case message.Role != User && message.Role != Assistant:
		return fmt.Errorf("unknown role %q", message.Role)
	case message.Role == User && len(message.Calls) > 0:
		return errors.New("only the assistant makes calls")
	case message.Role == Assistant && len(message.Results) > 0:
		return errors.New("only the user gives results")
	}
	for i, call := range message.Calls {
		if call.ID == "" || slices.ContainsFunc(message.Calls[:i], func(c Call) bool { return c.ID == call.ID }) {
			return fmt.Errorf("the call of %s needs an id of its own", call.Name)
		}
	}
	for _, call := range open {
		if !slices.ContainsFunc(message.Results, func(r Result) bool { return r.CallID == call.ID }) {
			return fmt.Errorf("call %s has no result", call.ID)
		}
	}
	if len(message.Results) > len(open) {
		return fmt.Errorf("%d results answer %d calls", len(message.Results), len(open))
	}
	return nil
}
