package recipe

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// testSyntax holds regular expressions for the trimmed lines of a language's tests. See TestPatterns.
type testSyntax struct {
	definition, attribute, function []string
	assertion, skip, focus, hook    []string
	imports, directive              []string
	// notTests are names that look like a test's.
	notTests []string
}

// TestPatterns describe tests in all languages at once. They read lines, not
// syntax: a miss costs a flag, and the runs still decide the verdict.
type TestPatterns struct {
	Definition *regexp.Regexp // starts a test, and captures its name
	Attribute  *regexp.Regexp // makes a test of the next Function
	Function   *regexp.Regexp // captures a function's name
	Assertion  *regexp.Regexp
	Skip       *regexp.Regexp // skips a test, or expects it to fail
	Focus      *regexp.Regexp // keeps the other tests from running
	Hook       *regexp.Regexp // controls which tests run
	Import     *regexp.Regexp
	Directive  *regexp.Regexp // looks like a comment, but has an effect
	NotTests   []string
}

// Patterns returns the patterns of all languages.
func Patterns() *TestPatterns { return patterns() }

var patterns = sync.OnceValue(func() *TestPatterns {
	collect := func(field func(testSyntax) []string) (all []string) {
		for _, l := range languages {
			all = slices.Concat(all, field(l.syntax))
		}
		return all
	}
	anyOf := func(field func(testSyntax) []string) *regexp.Regexp {
		return regexp.MustCompile(strings.Join(collect(field), "|"))
	}
	return &TestPatterns{
		Definition: anyOf(func(s testSyntax) []string { return s.definition }),
		Attribute:  anyOf(func(s testSyntax) []string { return s.attribute }),
		Function:   anyOf(func(s testSyntax) []string { return s.function }),
		Assertion:  anyOf(func(s testSyntax) []string { return s.assertion }),
		Skip:       anyOf(func(s testSyntax) []string { return s.skip }),
		Focus:      anyOf(func(s testSyntax) []string { return s.focus }),
		Hook:       anyOf(func(s testSyntax) []string { return s.hook }),
		Import:     anyOf(func(s testSyntax) []string { return s.imports }),
		Directive:  anyOf(func(s testSyntax) []string { return s.directive }),
		NotTests:   collect(func(s testSyntax) []string { return s.notTests }),
	}
})
