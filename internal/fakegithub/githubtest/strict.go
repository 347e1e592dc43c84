//go:build integration

package githubtest

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

// validate checks an exchange against GitHub's description of its API.
func validate(e fakegithub.Exchange) error {
	if e.Kind == fakegithub.GraphQL {
		return validateGraphQL(e)
	}
	return validateREST(e)
}

// readDescription reads a file of one of the @octokit npm packages.
func readDescription(name string) ([]byte, error) {
	content, err := os.ReadFile(filepath.Join(os.Getenv("RESOLVER_TEST_TOOLS"), "node_modules", "@octokit", name))
	if err != nil {
		const packages = "@octokit/openapi and @octokit/graphql-schema"
		return nil, fmt.Errorf("set RESOLVER_TEST_TOOLS to a folder where npm installed %s: %w", packages, err)
	}
	return content, nil
}
