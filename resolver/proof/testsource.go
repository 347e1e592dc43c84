package proof

import (
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// testSource is a file cut into its tests. Lines are trimmed, and comments left out.
type testSource struct {
	names  []string            // one for each definition
	bodies map[string][]string // by name; what is in no test is under ""
}

func parseTests(name, text string) testSource {
	if inline := recipe.InlineTests(name); inline != nil {
		text = strings.Join(inline.FindAllString(text, -1), "\n")
	}
	parsed := testSource{bodies: map[string][]string{}}
	if !recipe.IsSource(name) {
		return parsed
	}
	collected := recipe.IsCollected(name)
	lines := codeLines(text)
	for i := 0; i < len(lines); {
		test, head := definitionAt(lines[i:])
		end := i + max(head, 1)
		if !collected {
			test = ""
		}
		if test != "" {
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
		if code != "" && (!comment || recipe.Patterns().Directive.MatchString(code)) {
			lines = append(lines, codeLine{code, strings.Index(line, code)})
		}
	}
	return lines
}

// definitionAt returns the test that starts at the first line, if one does, and
// the number of lines that it has read: any decorators, and the signature.
func definitionAt(lines []codeLine) (name string, read int) {
	patterns, attributed := recipe.Patterns(), false
	for i, line := range lines {
		if match := patterns.Definition.FindStringSubmatch(line.text); match != nil {
			if name := captured(match); !slices.Contains(patterns.NotTests, name) {
				return name, i + 1
			}
		}
		attributed = attributed || patterns.Attribute.MatchString(line.text)
		if attributed {
			if match := patterns.Function.FindStringSubmatch(line.text); match != nil {
				return captured(match), i + 1
			}
		}
		decorator := line.text[0] == '@' || strings.HasPrefix(line.text, "#[")
		if !decorator && (i == 0 || !continuesBody(line, lines[0].indent)) {
			return "", i
		}
	}
	return "", len(lines)
}

// captured returns the text of the one group that took part in a match.
func captured(match []string) string { return strings.Join(match[1:], "") }

func continuesBody(line codeLine, indent int) bool {
	return line.indent > indent || (line.indent == indent && strings.ContainsAny(line.text[:1], "{})]"))
}
