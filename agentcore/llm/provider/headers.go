package provider

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// parseHeaders never shows a line in its error, since any may be a secret.
func parseHeaders(text string) (http.Header, error) {
	header := http.Header{}
	for i, line := range strings.Split(text, "\n") {
		name, value, found := strings.Cut(tidy(line), ":")
		name, value = tidy(name), tidy(value)
		switch {
		case name == "" && !found:
		case !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return nil, fmt.Errorf("line %d of LLM_HEADERS is not a header: write each as Name: value", i+1)
		case value == "":
			return nil, fmt.Errorf("line %d of LLM_HEADERS has no value: check that its secret is set", i+1)
		default:
			header.Set(name, value)
		}
	}
	return header, nil
}

// header returns what goes with every request.
func (p place) header() http.Header {
	header, _ := parseHeaders(p.Headers) // check has read them
	usual := func(name, value string) {
		if header.Get(name) == "" {
			header.Set(name, value)
		}
	}
	if p.workspace != "" && !p.usesIdentity { // an identity's token is already bound to its workspace
		usual("Anthropic-Workspace-Id", p.workspace)
	}
	if p.host.name == "opencode-go" { // it refuses a request without one
		usual("X-Opencode-Session", rand.Text())
	}
	return header
}

// headersFor returns the environment's headers for a model, but only those that
// it gives for the same provider at the same address.
func (env environment) headersFor(p place) string {
	own, _ := env.places() // with a wrong setting, there are none to give
	for _, other := range own {
		if other.host.name == p.host.name && other.address() == p.address() {
			return other.Headers
		}
	}
	return ""
}
