//go:build !integration

package githubtest

import "github.com/issueresolver/issue-resolver/internal/fakegithub"

// validate accepts everything: GitHub's descriptions are npm packages, and the
// default tests need only Go and git.
func validate(fakegithub.Exchange) error { return nil }
