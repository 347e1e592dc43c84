// Package githubtest gives a test its own fake GitHub.
//
// Built with the tag "integration", it also checks every REST and GraphQL
// request and response against GitHub's own descriptions, which it finds in
// $RESOLVER_TEST_TOOLS/node_modules/@octokit, and fails the test on a violation.
// That build adds GH and ViewPull, which read the fake with the real gh program.
package githubtest

import (
	"net/http"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

// New starts a fake GitHub that stops with the test. The test fails if a client
// calls a REST operation that the fake does not serve, or if the fake breaks.
func New(t testing.TB) *fakegithub.Server {
	t.Helper()
	server, err := fakegithub.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Errorf("stopping the fake GitHub: %v", err)
		}
	})
	server.Observe(func(e fakegithub.Exchange) {
		if e.Route == "" {
			t.Errorf("the fake GitHub does not serve %s", e.Request)
		} else if e.Status == http.StatusInternalServerError {
			t.Errorf("%s: %s", e.Request, e.ResponseBody)
		} else if err := validate(e); err != nil {
			t.Errorf("%s (status %d) breaks GitHub's description: %v", e.Request, e.Status, err)
		}
	})
	return server
}
