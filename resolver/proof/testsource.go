package proof

import (
	"path"
	"regexp"
	"strings"
	"sync"
)

// sourcePatterns describe tests in all supported languages at once. They read
// lines, not syntax: a miss costs a flag, and the runs still decide the verdict.
type sourcePatterns struct {
	definition, attribute, function *regexp.Regexp
	assertion, skip, focus, hook    *regexp.Regexp
}

var source = sync.OnceValue(func() sourcePatterns {
	return sourcePatterns{
		definition: regexp.MustCompile(`^(?:func (?:\([^)]*\) )?((?:Test|Fuzz|Example)\w*)\(|(?:async )?def (test\w*)\(` +
			"|(?:await )?(?:t\\.)?[xf]?(?:it|test)(?:\\.\\w+)*\\(\\s*(?:\"(.+?)\"|'(.+?)'|`(.+?)`)\\s*[,)]" + `|@test "(.+)")`),
		attribute: regexp.MustCompile(`^(?:#\[(?:\w+::)*(?:test|rstest)\b|@(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest)\b)`),
		function:  regexp.MustCompile("\\b(?:fn|void|fun) (\\w+|`.+`)"),
		assertion: regexp.MustCompile(`(?i:assert)|\bexpect\(|\.should\b|\brequire\.[A-Z]|\bt\.(Error|Fatal|Fail)|\braises\(|^if (.*; )?(!|.*[!=]=).*\{$|^// Output:`),
		skip: regexp.MustCompile(`\.Skip(f|Now)?\(|//go:build|\bmark\.(skip|xfail)|\bpytest\.(skip|xfail|importorskip)\(|@(unittest\.)?(skip|expectedFailure)|[sS]kipTest\b|__test__ = False` +
			`|\b(it|test|describe|suite|t|this|context|ctx)\.(skip|todo|failing|fails)|\bx(it|test|describe)\(|\b(skip|todo): *(true|['"])|#\[(ignore|should_panic)|@(Disabled|Ignore)|\bassume(True|False)\(`),
		focus: regexp.MustCompile(`(?m)\b(it|test|describe|suite)\.only\b|^\s*f(it|describe)\(['"]`),
		hook:  regexp.MustCompile(`\bfunc TestMain\(|collect_ignore|\bpytest_(collection_modifyitems|ignore_collect|runtest_\w+|sessionfinish|pyfunc_call)|\bload_tests\(`),
	}
})

// testSource is a file cut into its tests. Lines are trimmed, and comments left out.
type testSource struct {
	names  []string            // one for each definition
	bodies map[string][]string // by name; what is in no test is under ""
}

func parseTests(name, text string) testSource {
	if path.Ext(name) == ".rs" && !isTestFile(name) {
		text = strings.Join(testModule().FindAllString(text, -1), "\n")
	}
	parsed := testSource{bodies: map[string][]string{}}
	if !isSource(name) {
		return parsed
	}
	// Go and Python collect tests by the file's name, whichever folder it is in.
	collected := !oneOf(path.Ext(name), ".go .py") || isTestFile(path.Base(name))
	lines := codeLines(text)
	for i := 0; i < len(lines); {
		test, head := definitionAt(lines[i:])
		end := i + max(head, 1)
		if test = choose(collected, test, ""); test != "" {
			parsed.names = append(parsed.names, test)
			for end < len(lines) && continuesBody(lines[end], lines[i].indent) {
				end++
			}
		}
		for ; i < end; i++ {
			parsed.bodies[test] = append(parsed.bodies[test], lines[i].text)
		}
	}
	return parsed
}

type codeLine struct {
	text   string
	indent int
}

func codeLines(text string) []codeLine {
	var lines []codeLine
	inComment := false
	for line := range strings.Lines(text) {
		code := strings.TrimSpace(line)
		if inComment || strings.HasPrefix(code, "/*") {
			inComment = !strings.Contains(code, "*/")
			continue
		}
		comment := strings.HasPrefix(code, "//") || strings.HasPrefix(code, "#")
		meaningful := strings.HasPrefix(code, "#[") || strings.HasPrefix(code, "//go:build") || strings.HasPrefix(code, "// Output:")
		if code != "" && (!comment || meaningful) {
			lines = append(lines, codeLine{code, strings.Index(line, code)})
		}
	}
	return lines
}

// definitionAt returns the test that starts at the first line, if one does, and
// the number of lines that it has read: any decorators, and the signature.
func definitionAt(lines []codeLine) (name string, read int) {
	patterns, attributed := source(), false
	for i, line := range lines {
		if match := patterns.definition.FindStringSubmatch(line.text); match != nil && match[1] != "TestMain" {
			return strings.Join(match[1:], ""), i + 1
		}
		attributed = attributed || patterns.attribute.MatchString(line.text)
		if attributed {
			if match := patterns.function.FindStringSubmatch(line.text); match != nil {
				return match[1], i + 1
			}
		}
		decorator := line.text[0] == '@' || strings.HasPrefix(line.text, "#[")
		if !decorator && (i == 0 || !continuesBody(line, lines[0].indent)) {
			return "", i
		}
	}
	return "", len(lines)
}

func continuesBody(line codeLine, indent int) bool {
	return line.indent > indent || (line.indent == indent && strings.ContainsAny(line.text[:1], "{})]"))
}
