package security

import (
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// DefaultProtectedPaths are the files that run with the repository's secrets,
// say who reviews, or instruct or configure agents.
func DefaultProtectedPaths() []string {
	return append([]string{
		".github/**", "CODEOWNERS",
		"AGENTS.md", "AGENTS.override.md", "/AGENT.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md",
		".cursorrules", ".windsurfrules", ".clinerules", ".mcp.json",
		".agents", ".claude", ".codex", ".cursor", ".gemini", ".openhands", ".openhands_instructions",
	}, pipelinePaths()...)
}

// pipelinePaths are where other CI systems look for their pipelines. A folder counts
// at the root only, like .github. A file that a system lets people keep anywhere
// counts at any depth, by a name that source code does not have.
func pipelinePaths() []string {
	const yaml = ".{yml,yaml}"
	return []string{
		"/.circleci", "/.buildkite", "/.semaphore", "/.tekton", "/.teamcity", "/.harness", "/.woodpecker",
		"/.gitlab", "/.gitea", "/.forgejo", "/.jenkins", "/.lighthouse", "/.prow", "/.zuul.d", "/zuul.d",
		"/.azure-pipelines", "/.azuredevops", "/.pipelines", "/.vsts-ci", "/.cloudbuild", "/.codebuild",
		"/.builds", "/.buddy", "/.cirrus", "/.evergreen", "/.depot/workflows",
		"/.travis" + yaml, "/.cirrus.{yml,yaml,star}", "/.woodpecker" + yaml, "/.drone.{yml,yaml,star,jsonnet}",
		"/{.,}appveyor" + yaml, "/bitbucket-pipelines" + yaml, "/{.,}zuul" + yaml, "/.prow" + yaml,
		"/{.,}buildkite.{yml,yaml,json}", "/bitrise" + yaml, "/codemagic" + yaml, "/codefresh" + yaml,
		"/.build" + yaml, "/.taskcluster" + yaml, "/.vela" + yaml, "/screwdriver" + yaml, "/amplify" + yaml,
		"Jenkinsfile", "*.Jenkinsfile", "/Jenkinsfile[._-]*", "/{ci,.ci,jenkins}/**/Jenkinsfile*",
		"*.gitlab-ci" + yaml, "{.,}azure-pipelines*" + yaml, ".vsts-ci" + yaml,
		"{*.,}cloudbuild*.{yml,yaml,json}", "buildspec*" + yaml,
	}
}

// PathMatcher matches paths in a repository, ignoring case. As in .gitignore,
// a pattern without an inner slash matches at any depth, a folder covers all
// that is in it, and a later pattern that starts with ! makes an exception.
// The zero value matches nothing.
type PathMatcher struct{ patterns []pathPattern }

type pathPattern struct {
	glob      string
	exception bool
}

// NewPathMatcher compiles doublestar globs.
func NewPathMatcher(patterns []string) (PathMatcher, error) {
	var m PathMatcher
	for _, pattern := range patterns {
		glob, exception := strings.CutPrefix(strings.ToLower(strings.TrimSpace(pattern)), "!")
		if !strings.Contains(strings.TrimRight(glob, "/"), "/") && glob != "" {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(path.Clean(glob), "/")
		if glob == "" || glob == "." || strings.HasPrefix(glob+"/", "../") || !doublestar.ValidatePattern(glob) {
			return PathMatcher{}, fmt.Errorf("protected-paths: %q is not a pattern inside the repository: "+
				"write it like docs/**, *.lock or /Makefile", pattern)
		}
		m.patterns = append(m.patterns, pathPattern{strings.TrimSuffix(glob, "/**") + "/**", exception})
	}
	return m, nil
}

// Match reports whether name, a slash-separated path from the repository's root, is covered.
func (m PathMatcher) Match(name string) bool {
	name = strings.ToLower(path.Clean(name))
	matched := false
	for _, p := range m.patterns {
		if matched == p.exception && doublestar.MatchUnvalidated(p.glob, name) {
			matched = !p.exception
		}
	}
	return matched
}
