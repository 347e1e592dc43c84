package egress

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// credential is an Authorization header for the URLs below a prefix.
type credential struct {
	scheme, path   string
	target         target
	header, secret string
}

func parseCredentials(entries []string) ([]credential, error) {
	var credentials []credential
	for i, entry := range entries {
		c, ok := parseCredential(strings.TrimSpace(entry))
		if !ok {
			// The entry is not quoted: any part of it may be the password.
			return nil, fmt.Errorf("registry-auth: entry %d is not URL=user:password or URL=token", i+1)
		}
		credentials = append(credentials, c)
	}
	slices.SortStableFunc(credentials, func(a, b credential) int { return len(b.path) - len(a.path) })
	return credentials, nil
}

func parseCredential(entry string) (credential, bool) {
	prefix, value, _ := strings.Cut(entry, "=")
	if !strings.Contains(prefix, "://") {
		prefix = "https://" + prefix
	}
	u, err := url.Parse(prefix)
	if err != nil || u.User != nil || value == "" || strings.ContainsFunc(value, unicode.IsControl) {
		return credential{}, false
	}
	t, err := targetOf(u)
	c := credential{u.Scheme, strings.TrimSuffix(u.Path, "/") + "/", t, "Bearer " + value, value}
	if user, password, ok := strings.Cut(value, ":"); ok {
		c.header = "Basic " + base64.StdEncoding.EncodeToString([]byte(value))
		c.secret = password
		if password == "" {
			c.secret = user
		}
	}
	return c, err == nil
}

// authorize adds the credential with the longest prefix of the request's URL, if there is one.
func authorize(credentials []credential, r *http.Request) bool {
	t, err := targetOf(r.URL)
	// Servers differ in what they take for a step up, out of the prefix.
	climbs := strings.Contains(r.URL.Path, "/..") || strings.ContainsAny(r.URL.Path, `\%`)
	for _, c := range credentials {
		below := c.path == "/" || !climbs && strings.HasPrefix(r.URL.Path+"/", c.path)
		if err == nil && c.target == t && c.scheme == r.URL.Scheme && below {
			r.Header.Set("Authorization", c.header)
			return true
		}
	}
	return false
}
