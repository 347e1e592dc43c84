package results

import (
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/internal/text"
)

var cargoLines = sync.OnceValue(func() (lines struct{ suite, test, output *regexp.Regexp }) {
	lines.suite = regexp.MustCompile(`^ +(?:Running .*[/\\]([\w-]+)-[0-9a-f]{16}\b|Doc-tests (\S+))`)
	lines.test = regexp.MustCompile(`^test (.+?)(?: \(line \d+\))?` +
		`(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b`)
	lines.output = regexp.MustCompile(`^---- (.+?)(?: \(line \d+\))? stdout ----$`)
	return lines
})

// ReadCargo adds what cargo test printed, standard error included.
func (s *Set) ReadCargo(r io.Reader) error {
	var (
		patterns       = cargoLines()
		suite, quoting string // quoting is the failed test whose output is being shown
		build          ends
		output         = buffers{}
		failed         []string
	)
	err := eachLine(r, func(line string) {
		if match := patterns.output.FindStringSubmatch(line); match != nil {
			quoting = suite + match[1]
		} else if line == "failures:" || strings.HasPrefix(line, "test result: ") {
			quoting = ""
		} else if quoting != "" {
			output.write(quoting, line+"\n")
		} else if match := patterns.suite.FindStringSubmatch(line); match != nil {
			suite = text.Middle(match[1]+match[2], maxPrefix) + "::"
		} else if match := patterns.test.FindStringSubmatch(line); match != nil && match[2] == "FAILED" {
			failed = append(failed, suite+match[1])
		} else if match != nil {
			s.add(suite+match[1], map[string]Status{"ok": Passed, "ignored": Skipped}[match[2]], "")
		} else if crate, found := strings.CutPrefix(line, "error: could not compile `"); found {
			crate, _, _ = strings.Cut(crate, "`")
			if s.Status(crate) != Broken {
				s.add(crate, Broken, build.String()+line)
			}
		} else if len(build.head) > 0 || strings.HasPrefix(line, "error") {
			build.write(line + "\n")
		}
	})
	for _, name := range failed {
		status, text := Failed, output[name].String()
		if strings.Contains(text, "Couldn't compile the test") {
			status = Broken
		}
		s.add(name, status, text)
	}
	return err
}

var tapLines = sync.OnceValue(func() (lines struct{ plan, test *regexp.Regexp }) {
	lines.plan = regexp.MustCompile(`^1\.\.\d+`)
	lines.test = regexp.MustCompile(`^\s*(ok|not ok) \d+ (?:- )?(.+?)(\s+# (?i:skip|todo).*)?$`)
	return lines
})

// ReadTAP adds the named tests in a Test Anything Protocol stream. Text without
// a plan line is no such stream.
func (s *Set) ReadTAP(r io.Reader) error {
	var (
		patterns = tapLines()
		found    Set
		planned  bool
		failing  string
		output   = buffers{}
	)
	err := eachLine(r, func(line string) {
		planned = planned || strings.HasPrefix(line, "1..") && patterns.plan.MatchString(line)
		var match []string
		if strings.Contains(line, "ok ") {
			match = patterns.test.FindStringSubmatch(line)
		}
		switch {
		case match == nil && failing != "":
			output.write(failing, line+"\n")
		case match == nil:
		case match[3] != "":
			found.add(match[2], Skipped, "")
			failing = ""
		case match[1] == "ok":
			found.add(match[2], Passed, "")
			failing = ""
		default:
			failing = match[2]
			found.add(failing, Failed, "")
		}
	})
	for _, name := range found.names {
		if status, text := found.Status(name), output[name].String(); planned && status == Failed {
			s.add(name, failure(text), text)
		} else if planned {
			s.add(name, status, "")
		}
	}
	return err
}

var buildError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)COMPILATION ERROR|Compilation (failed|error)|error TS\d+` +
		`|:\d+:\d+: (fatal )?error: |undefined reference to|^\w*SyntaxError`)
})

// NotBuilt reports whether a command's output says that code did not compile or import.
func NotBuilt(output string) bool {
	return buildError().MatchString(output) || missingCode().MatchString(output)
}
