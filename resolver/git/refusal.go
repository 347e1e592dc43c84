package git

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// Refusal is why a server refused.
type Refusal string

// The refusals that have different remedies.
const (
	RefusedToken      Refusal = "token"      // the token has expired, or the server does not know it (yet)
	RefusedPermission Refusal = "permission" // the token may not read or write the repository
	RefusedWorkflows  Refusal = "workflows"  // the token may not change .github/workflows
	RefusedSecret     Refusal = "secret"     // push protection found a secret
	RefusedProtection Refusal = "protection" // branch protection or a ruleset
	RefusedSignature  Refusal = "signature"  // commits must be signed
	RefusedOther      Refusal = "other"
)

// RefusedError is a transfer that the server will not allow as it is.
type RefusedError struct {
	Cause  Refusal
	Reason string // in the server's words
}

func (e *RefusedError) Error() string { return "the server refused: " + e.Reason }

// RefusalOf returns why the server refused, or "" if err is not a refusal.
func RefusalOf(err error) Refusal {
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return refused.Cause
	}
	return ""
}

var (
	secretPlace = regexp.MustCompile(`(?m)^path: (.+):\d+$`)
	unblockLink = regexp.MustCompile(`https?://\S+/unblock-secret/\S+`)
)

// Blocked returns the files in which push protection found a secret, and the
// pages on which a person can allow them. GitHub names only the first few.
func Blocked(err error) (paths, links []string) {
	refused, ok := errors.AsType[*RefusedError](err)
	if !ok {
		return nil, nil
	}
	for _, match := range secretPlace.FindAllStringSubmatch(refused.Reason, -1) {
		paths = append(paths, match[1])
	}
	slices.Sort(paths)
	return slices.Compact(paths), slices.Compact(unblockLink.FindAllString(refused.Reason, -1))
}

var errUnavailable = errors.New("the server is not available")

// IsTransient reports whether a transfer that failed may succeed later, as it is.
func IsTransient(err error) bool {
	failure, fromGit := errors.AsType[*gitError](err)
	return fromGit && transient(failure.stderr) || errors.Is(err, errUnavailable)
}

func containsAny(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// denial returns the refusal of a whole request, or nil.
func denial(stderr string) *RefusedError {
	switch {
	case containsAny(stderr, "rate limit"):
		return nil
	case containsAny(stderr, "could not read username"):
		return &RefusedError{RefusedToken, "the server did not accept the token"}
	case containsAny(stderr, "returned error: 401", "http 401", "authentication failed", "fatal: repository '"):
		return &RefusedError{RefusedToken, stderr}
	case containsAny(stderr, "returned error: 403", "http 403"):
		return &RefusedError{RefusedPermission, stderr}
	}
	return nil
}

func transient(message string) bool {
	if containsAny(message, "http 408", "http 429", "rate limit", "unable to determine if workflow") {
		return true
	}
	if containsAny(message, "not our ref", "http 4", "[rejected]", "declined", "refusing to allow") {
		return false
	}
	return containsAny(message, "returned error: 5", "returned error: 408", "returned error: 429", "rpc failed",
		"early eof", "unexpected disconnect", "hung up unexpectedly", "empty reply", "connection reset",
		"failed to connect", "could not resolve", "timed out", "too slow", "transfer closed", "recv failure",
		"send failure", "non-properly terminated", "ssl_error_syscall", "not closed cleanly", "expected flush",
		"internal server error", "[remote failure]", "bytes of body are still expected")
}

func serverMessages(stderr string) string {
	var messages strings.Builder
	for line := range strings.Lines(stderr) {
		if text, ok := strings.CutPrefix(line, "remote:"); ok && strings.TrimSpace(text) != "" {
			messages.WriteString(strings.TrimSpace(text) + "\n")
		}
	}
	return messages.String()
}

// classifyRefusal looks for a secret first: GH013 stands for that and for any ruleset.
func classifyRefusal(reason string) Refusal {
	switch {
	case containsAny(reason, "push protection", "cannot contain secrets"):
		return RefusedSecret
	case containsAny(reason, "create or update workflow"):
		return RefusedWorkflows
	case containsAny(reason, "verified signatures", "signed commits"):
		return RefusedSignature
	case containsAny(reason, "gh006", "gh013", "protected branch", "rule violations"):
		return RefusedProtection
	case containsAny(reason, "permission", "write access"):
		return RefusedPermission
	}
	return RefusedOther
}
