package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// ErrNotFound matches, with errors.Is, an error for something that does not
// exist or that the credentials cannot see.
var ErrNotFound = errors.New("not found")

// Error is a refusal by GitHub. Its text is one line that ends with the remedy.
type Error struct {
	Action  string // what was being done, such as "read acme/app#7"
	Status  int    // the HTTP status, or its equivalent for a GraphQL error
	Message string // GitHub's own words
	Remedy  string

	lagging bool // one part of GitHub has not yet heard what another did
}

func (e *Error) Error() string {
	text := fmt.Sprintf("cannot %s: GitHub answered %d %s", e.Action, e.Status, e.Message)
	if e.Remedy != "" {
		text += "; " + e.Remedy
	}
	return strings.Join(strings.Fields(text), " ")
}

// Is makes a 404 match ErrNotFound.
func (e *Error) Is(target error) bool {
	return target == ErrNotFound && e.Status == http.StatusNotFound
}

// RateLimitError reports a rate limit that lasts beyond the caller's deadline.
type RateLimitError struct{ Until time.Time }

func (e *RateLimitError) Error() string {
	return "GitHub's rate limit lasts until " + e.Until.UTC().Format("15:04:05 UTC") + "; try again then"
}

// explain words an error from go-github for a user. permission is the one that
// the action needs, as a workflow file spells it.
func explain(err error, action, permission string) error {
	if err == nil {
		return nil
	}
	own, _ := errors.AsType[*Error](err)
	switch {
	case own != nil && own.Action != "":
		return own // such as a token that could not be made
	case own != nil && own.lagging:
		return lagging(own, action)
	}
	if status, message := refusal(err); status != 0 {
		return &Error{Action: action, Status: status, Message: message, Remedy: remedy(status, permission)}
	}
	if limited, ok := errors.AsType[*RateLimitError](err); ok {
		return fmt.Errorf("cannot %s: %w", action, limited)
	}
	if errors.Is(err, context.Canceled) {
		return fmt.Errorf("cannot %s: %w", action, context.Canceled)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // the address may be signed
	}
	return fmt.Errorf("cannot %s: %w; check GITHUB_API_URL and the network", action, err)
}

// lagging words a refusal that comes from a part of GitHub which lags behind another.
func lagging(err error, action string) error {
	status, message := refusal(err)
	return &Error{Action: action, Status: status, Message: message, Remedy: "try again later", lagging: true}
}

// refusal gives the status and words of GitHub's answer, or 0 if there was none.
func refusal(err error) (status int, message string) {
	if own, ok := errors.AsType[*Error](err); ok {
		return own.Status, own.Message
	}
	answer, ok := errors.AsType[*gh.ErrorResponse](err)
	if !ok {
		return 0, ""
	}
	status, message = answer.Response.StatusCode, answer.Message
	if message == "" {
		message = http.StatusText(status)
	}
	for _, detail := range answer.Errors {
		if detail.Message == "" {
			detail.Message = detail.Field + " " + detail.Code
		}
		message += ": " + detail.Message
	}
	return status, message
}

func statusOf(err error) int {
	status, _ := refusal(err)
	return status
}

// says reports whether GitHub's answer holds the words, in any letter case.
func says(err error, words string) bool {
	_, message := refusal(err)
	return strings.Contains(strings.ToLower(message), words)
}

func remedy(status int, permission string) string {
	switch {
	case status == http.StatusUnauthorized:
		return "check that GITHUB_TOKEN, or GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY, are right and have not expired"
	case status == http.StatusForbidden && permission != "":
		return "give the token or App the permission `" + permission + "`"
	case status == http.StatusNotFound:
		return "check the name, and that the token or App has access to it"
	case status >= http.StatusInternalServerError:
		return "try again later"
	}
	return ""
}
