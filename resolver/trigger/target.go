package trigger

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Target is an issue or pull request that a user named.
type Target struct {
	// Server is the address that a URL began with, or empty. Compare it with the
	// configured server; do not send credentials there because a URL says so.
	Server     string
	Owner      string
	Repository string
	Number     int
}

func (t Target) String() string { return fmt.Sprintf("%s/%s#%d", t.Owner, t.Repository, t.Number) }

var targetPattern = sync.OnceValue(func() *regexp.Regexp {
	const name = `([\w-]+)/([\w.-]+)`
	return regexp.MustCompile(`(?i)^(?:(https?://)?([\w-]+\.[\w.-]+(?::\d+)?|` +
		`localhost(?::\d+)?|\[[\da-f:]+\](?::\d+)?|[\w-]+(?::\d+)?)/)?` +
		name + `(?:#|/(?:issues|pulls?)/)(\d+)(?:[/?#]\S*|\.diff|\.patch)?$`)
})

// ParseTarget reads owner/repo#N, or the URL of an issue or pull request, with or
// without its scheme and with anything after the number.
func ParseTarget(text string) (Target, error) {
	if m := targetPattern().FindStringSubmatch(strings.Trim(text, "<> \t\r\n")); m != nil {
		number, err := strconv.ParseInt(m[5], 10, 32)
		if err == nil && number > 0 && strings.Trim(m[4], ".") != "" {
			return Target{Server: serverOf(m[1], m[2]), Owner: m[3], Repository: m[4], Number: int(number)}, nil
		}
	}
	return Target{}, fmt.Errorf("%.200q is not an issue or pull request; give its URL, or write owner/repo#123", text)
}

func serverOf(scheme, host string) string {
	host = strings.ToLower(host)
	switch {
	case host == "":
		return ""
	case host == "github.com" || host == "www.github.com":
		return "https://github.com"
	case scheme == "":
		return "https://" + host
	}
	return strings.ToLower(scheme) + host
}
