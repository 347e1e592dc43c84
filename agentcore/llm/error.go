package llm

import "errors"

// ErrorKind sorts a provider's failures by what can be done about them.
type ErrorKind string

// The kinds of failure.
const (
	TooLong      ErrorKind = "too_long"     // a shorter history may succeed
	Unauthorized ErrorKind = "unauthorized" // the key is wrong or lacks access
	NoCredit     ErrorKind = "no_credit"    // the account is empty or capped
	Unavailable  ErrorKind = "unavailable"  // an outage outlasted the retries
	Invalid      ErrorKind = "invalid"      // the request or the model's name is wrong
	Refused      ErrorKind = "refused"      // the provider's safety rules block the request
)

// Error is a failure of a provider.
type Error struct {
	Kind ErrorKind
	// Message is one line that names the cause and, where known, the remedy.
	Message string
}

func (e *Error) Error() string { return e.Message }

// KindOf returns the kind of the provider failure in err, or "" if it has none.
func KindOf(err error) ErrorKind {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Kind
	}
	return ""
}
