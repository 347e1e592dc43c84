package recipe

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// mavenTests takes a run of Maven that goes beyond the tests apart: the tests alone, and then the whole run as a gate.
// Its plugins are too slow for every stage, and one that fails on the base would leave every change unverified.
func mavenTests(t *tree, s statement, call *syntax.CallExpr) []statement {
	isMaven := s.role == roleTest && oneOf(programName(first(s.words)), "mvn mvnw")
	// A module may need another's archive.
	if !isMaven || strings.Contains(t.text(s.dir, "pom.xml"), "<module>") || slices.Contains(s.words, "test") {
		return nil
	}
	short := syntax.CallExpr{Assigns: call.Assigns}
	for i, word := range s.words {
		isPlugin := strings.Contains(word, ":") && slices.Contains(operands(s.words), word)
		if !isPlugin && !oneOf(word, "package verify install site") {
			short.Args = append(short.Args, call.Args[i])
		}
	}
	short.Args = append(short.Args, literal("test"))
	tests, whole := s, s
	tests.text, tests.words = printShell(&short), callWords(&short)
	whole.role, whole.word, whole.runner = roleGate, otherTests, false
	return []statement{tests, whole}
}
