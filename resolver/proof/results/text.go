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

type result struct {
	name   string
	status Status
}

// ReadCargo adds what cargo test printed, standard error included.
func (s *Set) ReadCargo(r io.Reader) error {
	var (
		patterns       = cargoLines()
		suite, quoting string // quoting is the failed test whose output is being shown
		build          ends
		output         = buffers{}
		ended          []result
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
		} else if match := patterns.test.FindStringSubmatch(line); match != nil {
			status := map[string]Status{"ok": Passed, "ignored": Skipped, "FAILED": Failed}[match[2]]
			ended = append(ended, result{suite + match[1], status})
		} else if strings.HasPrefix(line, "  process didn't exit successfully") && strings.Contains(line, "(signal") {
			s.CutShort = true
		} else if crate, found := strings.CutPrefix(line, "error: could not compile `"); found {
			crate, _, _ = strings.Cut(crate, "`")
			if s.Status(crate) != Broken {
				s.add(crate, Broken, build.String()+line)
			}
		} else if len(build.head) > 0 || strings.HasPrefix(line, "error") {
			build.write(line + "\n")
		}
	})
	for _, test := range ended {
		var text string
		if test.status == Failed {
			text = output[test.name].String()
			delete(output, test.name)
		}
		if strings.Contains(text, "Couldn't compile the test") {
			test.status = Broken
		}
		s.add(test.name, test.status, text)
	}
	return err
}

// ReadCTestLog adds the LastTest.log that CTest always writes. A test that GoogleTest has reported is not added again.
func (s *Set) ReadCTestLog(r io.Reader) error {
	var name, previous string
	var said *ends
	return eachLine(r, func(line string) {
		_, started, starts := strings.Cut(line, " Test: ")
		if name == "" && starts {
			name, said = text.Middle(started, maxPrefix), &ends{}
		}
		if strings.HasPrefix(line, `"`) && strings.Contains(line, `" end time: `) {
			name = ""
		}
		status, ended := ctestEndings[line]
		if ended && name != "" && strings.HasPrefix(previous, "-----") && s.Status(name) == Absent {
			s.add(name, status, said.String())
		} else if name != "" {
			said.write(line + "\n")
		}
		previous = line
	})
}

var ctestEndings = map[string]Status{
	"Test Passed.": Passed, "Test Pass Reason:": Passed, "Test Failed.": Failed, "Test Fail Reason:": Failed,
}

var noRunner = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m): (command )?not found$|: No module named \w+$|could not determine executable`)
})

// NoRunner reports whether a command's output says that a program is not installed.
func NoRunner(output string) bool { return noRunner().MatchString(output) }

var notDownloaded = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)fatal: unable to access|could not resolve host|tunnel connection failed|` +
		`failed to (download|fetch)`)
})

// NotDownloaded reports whether a command's output says that a host could not be reached.
func NotDownloaded(output string) bool { return notDownloaded().MatchString(output) }

var lowCoverage = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)coverage\b.* (not reached|not (been )?met|does not meet)|Coverage failure: total|` +
		`incomplete (\w+ )?coverage`)
})

// LowCoverage reports whether a command's output says that the tests cover less code than is required.
func LowCoverage(output string) bool { return lowCoverage().MatchString(output) }

var stoppedEarly = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\[INFO\] .* \.+ ?SKIPPED$`)
})

// StoppedEarly reports whether a build tool's output says that it left out modules after a failure.
func StoppedEarly(output []byte) bool { return stoppedEarly().Match(output) }

var buildError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)COMPILATION ERROR|Compilation (failed|error)|error TS\d+|TS\d+ \[ERROR\]` +
		`|:\d+:\d+: (fatal )?error: |undefined reference to|^\w*SyntaxError`)
})

// NotBuilt reports whether a command's output says that code did not compile or import.
func NotBuilt(output string) bool {
	return buildError().MatchString(output) || missingCode().MatchString(output)
}
