package recipe

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// languages lists all that are known. Where a folder holds several, their commands run in this order.
var languages = []language{
	golang,
	python,
	node,
	bun,
	deno,
	rust,
	java,
	cmake,
	meson,
	perl,
	bats,
	others,
}

// language is all that the bot knows of one language and its tools. Every field is optional.
// A list of files or folders holds patterns of path.Match, which are matched against the end of a path.
type language struct {
	// extensions are those of its source files.
	extensions []string
	// detect returns how the package in dir is set up and checked, if there is one.
	detect func(t *tree, dir string) (project, bool)
	// workspace finds the packages that depend on a changed one, where its own check does not cover them.
	workspace workspace
	// path lists the folders under HOME into which its set-up installs programs.
	path []string

	// manifests and lockFiles decide what set-up installs.
	manifests []manifest
	lockFiles []string
	// vendorFolders hold other people's packages, and vendorIndex is the one file there that set-up reads.
	vendorFolders []string
	vendorIndex   string

	// testFolders hold nothing but tests.
	testFolders []string
	// isTest tells a test by its file's name. Without it, the names that most languages use count.
	isTest func(name string) bool
	// certainTests are tests, or exist for them, whatever they hold.
	certainTests []string
	// collectsByName says that only files with a test's name are run, whichever folder they are in.
	collectsByName bool
	// inlineTests matches the tests that live in the file of their code.
	inlineTests func() *regexp.Regexp
	// testConfigs say which tests run, and how. So do testConfigStems, with any extension.
	testConfigs, testConfigStems []string

	syntax   testSyntax
	products products
	runner   Runner
}

// languageOf returns the language of a source file, and the zero value for any other file.
func languageOf(name string) language {
	for _, l := range languages {
		if slices.Contains(l.extensions, path.Ext(name)) {
			return l
		}
	}
	return language{}
}

// listed reports whether a path is in one list of any language.
func listed(name string, list func(language) []string) bool {
	return slices.ContainsFunc(languages, func(l language) bool { return matches(name, list(l)...) })
}

// matches reports whether the end of a path matches one of the patterns.
func matches(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		start := len(name)
		for range strings.Count(pattern, "/") + 1 {
			start = strings.LastIndexByte(name[:max(start, 0)], '/')
		}
		matched, _ := path.Match(pattern, name[start+1:]) // the patterns are well formed
		return matched
	})
}
