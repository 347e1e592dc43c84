package recipe

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// testSyntax holds two regular expressions. They only tell what a file is, and
// whether a test has shrunk: what a test does is found by running it.
type testSyntax struct {
	// definition starts a test, and captures its name.
	definition string
	assertion  string
}

var compiled sync.Map

func compile(expression string) *regexp.Regexp {
	pattern, known := compiled.Load(expression)
	if !known {
		pattern, _ = compiled.LoadOrStore(expression, regexp.MustCompile("(?m)"+expression))
	}
	return pattern.(*regexp.Regexp)
}

// Tests cuts a file into its tests, by name. What belongs to none, such as a helper, is under "".
func Tests(name, text string) map[string]string {
	tests := map[string]string{}
	test, from, head := "", 0, 0
	cutAt := func(next int) {
		end := endOfTest(text[:next], from, min(head, next))
		tests[test] += text[from:end]
		tests[""] += text[end:next]
	}
	if definition := languageOf(name).syntax.definition; definition != "" {
		pattern := compile(definition)
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			start := decorated(text, from, match[0])
			cutAt(start)
			test, from, head = string(pattern.ExpandString(nil, "$1$2$3", text, match)), start, match[1]
		}
	}
	cutAt(len(text))
	return tests
}

// endOfTest finds the first line behind a test's head that follows a blank one and is no further in than the test.
func endOfTest(text string, start, head int) int {
	margin, end, afterBlank := indent(text[start:]), head, false
	for line := range strings.Lines(text[head:]) {
		code := strings.TrimSpace(line)
		if afterBlank && code != "" && indent(line) <= margin && !strings.Contains("{}])", code[:1]) {
			break
		}
		afterBlank = code == "" && end > head
		end += len(line)
	}
	return end
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// decorated moves the start of a test up to its decorators, which may hold its cases.
func decorated(text string, earliest, start int) int {
	margin, at := indent(text[start:]), start
	for _, line := range slices.Backward(strings.SplitAfter(text[earliest:start], "\n")) {
		at -= len(line)
		switch code := strings.TrimSpace(line); {
		case code == "" || indent(line) > margin || code[0] == ')' || code[0] == ']':
		case code[0] == '@':
			start = at
		default:
			return start
		}
	}
	return start
}

// Assertions counts those in a part of a file.
func Assertions(name, text string) int {
	pattern := compile(cmp.Or(languageOf(name).syntax.assertion, others.syntax.assertion))
	return len(pattern.FindAllStringIndex(text, -1))
}

// DefinesTests reports whether a file is one that a runner takes tests from, and not code with tests inside.
func DefinesTests(name, text string) bool {
	return isCertainTest(name) || MayDefineTests(name) && compile(languageOf(name).syntax.definition).MatchString(text)
}

// MayDefineTests is false for a file that defines no tests whatever it holds, and so need not be read.
func MayDefineTests(name string) bool {
	l := languageOf(name)
	folder, vague := TestFolder(name)
	switch {
	case isCertainTest(name):
		return true
	case l.collectsByName && !IsTest(path.Base(name)):
		return false
	case l.inlineTests != nil && !IsTest(path.Base(name)) && (folder == "" || vague):
		return false
	}
	return l.syntax.definition != ""
}

func isCertainTest(name string) bool {
	return listed(name, func(l language) []string { return l.certainTests })
}

// SameLanguage reports whether two files could import each other.
func SameLanguage(a, b string) bool {
	return path.Ext(a) == path.Ext(b) || oneOf(path.Ext(b), strings.Join(languageOf(a).extensions, " "))
}
