// Package results reads what test runners report: which tests ran, how each
// ended, and what the failing ones said. All readers stream, and keep what they
// could read of a report that is cut short or malformed.
package results

import (
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/internal/text"
)

// Status is how a test ended.
type Status int

// The statuses.
const (
	Absent Status = iota
	Skipped
	Passed
	// Broken is a test or suite that did not compile, import or start.
	Broken
	Failed
)

// Bad reports whether the status is a failure of either kind.
func (s Status) Bad() bool { return s >= Broken }

const (
	maxLine    = 256 << 10 // longer lines are cut
	maxOutput  = 4 << 10   // for one test
	maxPrefix  = 1 << 10   // for the name of a file or suite, which each of its tests repeats
	maxOutputs = 1000      // failures past these keep only their names
)

// Set is the tests of one run. Its zero value is empty.
type Set struct {
	names   []string
	status  map[string]Status
	outputs map[string]string
	// seen counts the results under each name that a runner gave.
	seen map[string]int
	// CutShort says that the runner stopped with tests still to run.
	CutShort bool
}

// Status returns how the named test ended.
func (s *Set) Status(name string) Status { return s.status[name] }

// Output returns the start and the end of what a failing test printed.
func (s *Set) Output(name string) string { return s.outputs[name] }

// Len returns the number of tests.
func (s *Set) Len() int { return len(s.names) }

// Count returns the number of tests with a status.
func (s *Set) Count(status Status) int { return len(s.Named(status)) }

// Named returns the tests with a status, in the order of their reports.
func (s *Set) Named(status Status) []string {
	var names []string
	for _, name := range s.names {
		if s.status[name] == status {
			names = append(names, name)
		}
	}
	return names
}

// AddUnreadable stands for the tests of a report that could not be read, any of which may have failed.
func (s *Set) AddUnreadable(err error) {
	s.add("a report that cannot be read", Broken, err.Error())
	s.CutShort = true
}

// repeated starts the number that keeps apart the tests that share a name.
const repeated = " (no. "

// Given returns a test's name as its runner gave it.
func Given(name string) string {
	given, _, _ := strings.Cut(name, repeated)
	return given
}

func (s *Set) add(name string, status Status, output string) {
	if s.status == nil {
		s.status, s.outputs = map[string]Status{}, map[string]string{}
		s.seen = map[string]int{}
	}
	for given := name; s.status[name] != Absent; {
		s.seen[given]++
		name = given + repeated + strconv.Itoa(s.seen[given]+1) + ")"
	}
	s.names = append(s.names, name)
	s.status[name] = status
	if status.Bad() && len(s.outputs) < maxOutputs {
		var kept ends
		kept.write(output)
		s.outputs[name] = kept.String()
	}
}

// missingCode matches how interpreted languages, inside a test, say what a
// compiler would have said ahead of it: the module or the name does not exist.
var missingCode = sync.OnceValue(func() *regexp.Regexp {
	const inTest = `.*((\b|_)(test|spec)[^/\n]*\.[cm]?[jt]sx?|[/ (](tests?|__tests__)/[^/\n]+):\d`
	return regexp.MustCompile(`(?m)^(E +)?(ImportError|ModuleNotFoundError|AttributeError: (module|<module) ` +
		`|NameError: name .* is not defined\n+\S*test\S*:\d+: NameError)` +
		`|^\w*Error( \[\w+\])?: (Cannot find (module|package)|Failed to (resolve import|load url))` +
		`|does not provide an export named` +
		`|^TypeError: .* is not a (function|constructor).*\n\s+at ` + inTest +
		`|^\S+ is not a (function|constructor)\n\s+---\n\s+stack: .*\n` + inTest) // node-tap
})

// failure tells a test that failed from one that found no code to test.
func failure(output string) Status {
	if missingCode().MatchString(output) {
		return Broken
	}
	return Failed
}

// ends keeps the start and the end of a text.
type ends struct {
	head, tail []byte
	cut        bool
}

func (e *ends) write(text string) {
	room := min(len(text), maxOutput/2-len(e.head))
	e.head, text = append(e.head, text[:room]...), text[room:]
	e.tail = append(e.tail, text...)
	if extra := len(e.tail) - maxOutput/2; extra > 0 {
		e.tail, e.cut = e.tail[extra:], true
	}
}

func (e *ends) String() string {
	if e == nil {
		return ""
	}
	head, tail := string(e.head), string(e.tail)
	if e.cut {
		// The words at the gap go whole: half of a secret could no longer be masked.
		inWord := func(r rune) bool { return r > ' ' }
		head, tail = strings.TrimRightFunc(head, inWord)+"\n[…]\n", strings.TrimLeftFunc(tail, inWord)
	}
	return strings.ToValidUTF8(head+tail, "")
}

// buffers collects the output of tests that have not ended.
type buffers map[string]*ends

func (b buffers) write(name, text string) {
	if b[name] == nil {
		b[name] = &ends{}
	}
	b[name].write(text)
}

// eachLine gives visit every line without its ending.
func eachLine(r io.Reader, visit func(line string)) error {
	for line, err := range text.Lines(r, maxLine) {
		if err != nil {
			return err
		}
		visit(string(line))
	}
	return nil
}
