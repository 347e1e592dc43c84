package results

import (
	"cmp"
	"io"
	"regexp"
	"strconv"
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

var tapLines = sync.OnceValue(func() (lines struct{ plan, test, time *regexp.Regexp }) {
	lines.plan = regexp.MustCompile(`^1\.\.(\d+)`)
	lines.test = regexp.MustCompile(`^(\s*)(ok|not ok) \d+(?: (?:- )?(.*?))??(\s+# (?i:skip|todo).*)?$`)
	lines.time = regexp.MustCompile(`\s+(# time=\S+|# in \d+ ?m?s|in \d+ms)( \{)?`)
	return lines
})

// ReadTAP adds the named tests in a Test Anything Protocol stream. Text without
// a plan line is no such stream.
func (s *Set) ReadTAP(r io.Reader) error {
	var (
		patterns        = tapLines()
		ended           []result
		output          = map[int]*ends{} // of the failures, by their place in ended
		planned, bailed bool
		toCome          int
	)
	err := eachLine(r, func(line string) {
		if strings.HasPrefix(line, "1..") {
			if plan := patterns.plan.FindStringSubmatch(line); plan != nil {
				count, _ := strconv.Atoi(plan[1])
				planned, toCome = true, toCome+count
			}
		}
		bailed = bailed || strings.HasPrefix(line, "Bail out!")
		var match []string
		if strings.Contains(line, "ok ") {
			match = patterns.test.FindStringSubmatch(patterns.time.ReplaceAllString(line, ""))
		}
		if match == nil {
			if said := output[len(ended)-1]; said != nil {
				said.write(line + "\n")
			}
			return
		}
		if match[1] == "" {
			toCome--
		}
		test := result{match[3], Passed}
		if match[4] != "" {
			test.status = Skipped
		} else if match[2] != "ok" {
			test.status, output[len(ended)] = Failed, &ends{}
		}
		ended = append(ended, test)
	})
	if !planned {
		return err
	}
	s.CutShort = s.CutShort || bailed || toCome > 0
	for i, test := range ended {
		text := output[i].String()
		if test.status == Failed {
			test.status = failure(text)
		}
		if test.name != "" || test.status.Bad() {
			s.add(cmp.Or(test.name, "a test without a name"), test.status, text)
		}
	}
	return err
}

var noRunner = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m): (command )?not found$|: No module named \w+$|could not determine executable`)
})

// NoRunner reports whether a command's output says that a program is not installed.
func NoRunner(output string) bool { return noRunner().MatchString(output) }

var stoppedEarly = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\[INFO\] .* \.+ ?SKIPPED$`)
})

// StoppedEarly reports whether a build tool's output says that it left out modules after a failure.
func StoppedEarly(output []byte) bool { return stoppedEarly().Match(output) }

var buildError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)COMPILATION ERROR|Compilation (failed|error)|error TS\d+` +
		`|:\d+:\d+: (fatal )?error: |undefined reference to|^\w*SyntaxError`)
})

// NotBuilt reports whether a command's output says that code did not compile or import.
func NotBuilt(output string) bool {
	return buildError().MatchString(output) || missingCode().MatchString(output)
}
