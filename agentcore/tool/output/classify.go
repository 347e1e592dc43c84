package output

import "strings"

// kind is what a line says, in rising order of importance.
type kind int

const (
	passing kind = iota // a test that passed, or a step that only shows progress
	ordinary
	trouble // mentions an error, which a log or a source file also does
	verdict // a test runner or a compiler reports a failure
)

func classify(text string) kind {
	text = strings.TrimSpace(text)
	switch {
	case isPassing(text):
		return passing // even if the test's name has "error" in it
	case hasPrefix(text, "--- FAIL", "FAIL", "ERROR ", "not ok ", "panic:", "fatal error:", "error:", "error[", "E   ",
		"● ", "✕ ", "✖ ", "✗ ", "Traceback ", "[ERROR] ", "npm ERR! ", "npm error ", "make: *** "):
		return verdict
	case isException(text), isGoError(text):
		return verdict
	case strings.Contains(text, " FAILED"), strings.Contains(text, " panicked at "), strings.Contains(text, ": error"):
		return verdict
	case mentionsTrouble(text):
		return trouble
	}
	return ordinary
}

// isException knows "TypeError: …", and "java.io.IOException: …".
func isException(text string) bool {
	name, _, _ := strings.Cut(text, " ")
	return strings.HasSuffix(name, "Error:") || strings.HasSuffix(name, "Exception:") || name == "AssertionError"
}

// isGoError knows "a.go:3:7: …" from the compiler or vet, which need not say "error".
func isGoError(text string) bool {
	place, _, _ := strings.Cut(text, " ")
	_, position, _ := strings.Cut(place, ".go:")
	return strings.Count(position, ":") == 2 && strings.Trim(position, "0123456789:") == ""
}

func isPassing(text string) bool {
	if hasPrefix(text, "=== RUN ", "=== PAUSE ", "=== CONT ", "--- PASS: ", "ok  \t", "?   \t",
		"PASS ", "PASSED ", "✓ ", "✔ ", "√ ") {
		return true
	}
	if hasPrefix(text, "Compiling ", "Downloading ", "Downloaded ", "go: downloading ",
		"Requirement already satisfied: ", "Collecting ", "Using cached ") {
		return !mentionsTrouble(text)
	}
	if number, ok := strings.CutPrefix(text, "ok "); ok { // TAP
		return number[0] >= '0' && number[0] <= '9'
	}
	if i := strings.LastIndexByte(text, '['); i >= 0 && strings.HasSuffix(text, "%]") { // pytest's progress
		text = strings.TrimSpace(text[:i])
		if marks := text[strings.LastIndexByte(text, ' ')+1:]; marks != "" && strings.Trim(marks, ".") == "" {
			return true
		}
	}
	return strings.HasSuffix(text, " PASSED") || strings.HasSuffix(text, " ... ok")
}

// mentionsTrouble is no regular expression because it may see gigabytes.
func mentionsTrouble(text string) bool {
	lower := strings.ToLower(text)
	for _, word := range [...]string{
		"fail", "error", "panic", "fatal", "exception", "assert", "segmentation fault", "undefined",
		"_test.go:", "data race",
	} {
		if strings.Contains(lower, word) {
			return true
		}
	}
	return false
}

func hasPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
