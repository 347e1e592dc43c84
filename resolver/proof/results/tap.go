package results

import (
	"cmp"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/internal/text"
)

var tapLines = sync.OnceValue(func() (lines struct{ plan, point, time *regexp.Regexp }) {
	lines.plan = regexp.MustCompile(`^1\.\.(\d+)`)
	lines.point = regexp.MustCompile(`^(ok|not ok) \d+(?: (?:- )?(.*?))??(\s+# (?i:skip|todo).*)?$`)
	lines.time = regexp.MustCompile(`\s+(# time=\S+|# in \d+ ?m?s|in \d+ms)( \{)?`)
	return lines
})

// ReadTAP adds the named tests in a command's output. Text without a plan line
// is no stream of the Test Anything Protocol.
func (s *Set) ReadTAP(r io.Reader) error {
	stream, err := readTAP(r)
	if stream.planned {
		s.addTAP(stream)
	}
	return err
}

// ReadTAPFile adds a report that is known to be TAP, from which node-tap leaves out the plan.
func (s *Set) ReadTAPFile(r io.Reader) error {
	stream, err := readTAP(r)
	s.addTAP(stream)
	return err
}

// tapPoint is a line that starts with "ok" or "not ok": a test, or an assertion in one.
type tapPoint struct {
	name     string
	indent   int
	status   Status
	said     *ends // only of a failure
	children []*tapPoint
}

type tapStream struct {
	// points are those that have no parent yet.
	points   []*tapPoint
	subtests map[string]bool
	// last is the point that the following lines explain, and yaml the margin of its open block of details.
	last      *tapPoint
	justEnded bool
	yaml      int

	planned, bailed bool
	toCome          int
}

func readTAP(r io.Reader) (*tapStream, error) {
	stream := &tapStream{subtests: map[string]bool{}}
	return stream, eachLine(r, stream.take)
}

func (t *tapStream) take(line string) {
	content := strings.TrimLeft(line, " \t")
	indent := len(line) - len(content)
	if t.justEnded && content == "---" {
		t.yaml = indent
	} else if content != "" && indent < t.yaml || content == "..." && indent == t.yaml {
		t.yaml = 0
	}
	t.justEnded = t.yaml == 0 && t.takePoint(content, indent)
	if t.justEnded {
		return
	}
	if t.yaml == 0 {
		t.takeOther(content, indent)
	}
	if t.last != nil && t.last.said != nil {
		t.last.said.write(line + "\n")
	}
}

func (t *tapStream) takePoint(content string, indent int) bool {
	if !strings.HasPrefix(content, "ok ") && !strings.HasPrefix(content, "not ok ") {
		return false
	}
	match := tapLines().point.FindStringSubmatch(tapLines().time.ReplaceAllString(content, ""))
	if match == nil {
		return false
	}
	t.last = &tapPoint{name: match[2], indent: indent, status: Passed, children: t.deeperThan(indent)}
	if match[3] != "" {
		t.last.status = Skipped
	} else if match[1] != "ok" {
		t.last.status, t.last.said = Failed, &ends{}
	}
	t.points = append(t.points, t.last)
	if indent == 0 {
		t.toCome--
	}
	return true
}

func (t *tapStream) takeOther(content string, indent int) {
	name, announces := strings.CutPrefix(content, "# Subtest: ")
	switch {
	case announces:
		t.subtests[name] = true
	case content == "}": // of a subtest whose point came first
		inner := t.deeperThan(indent)
		if len(t.points) == 0 {
			t.points = inner
		} else {
			parent := t.points[len(t.points)-1]
			parent.children = append(parent.children, inner...)
		}
	case indent == 0 && strings.HasPrefix(content, "Bail out!"):
		t.bailed = true
	case indent == 0 && strings.HasPrefix(content, "1.."):
		if plan := tapLines().plan.FindStringSubmatch(content); plan != nil {
			count, _ := strconv.Atoi(plan[1])
			t.planned, t.toCome = true, t.toCome+count
		}
	}
}

// deeperThan takes out the latest points that are indented further.
func (t *tapStream) deeperThan(indent int) []*tapPoint {
	from := len(t.points)
	for from > 0 && t.points[from-1].indent > indent {
		from--
	}
	deeper := slices.Clone(t.points[from:])
	t.points = t.points[:from]
	return deeper
}

func (s *Set) addTAP(stream *tapStream) {
	s.CutShort = s.CutShort || stream.bailed || stream.toCome > 0
	for _, point := range stream.points {
		if point.name != "" || point.status.Bad() || len(point.children) > 0 {
			s.addTAPTest("", point, stream.subtests)
		}
	}
}

// addTAPTest counts a subtest's assertions as its own result: their names repeat, and
// that of an exception is its message, which is gone once the code is fixed.
func (s *Set) addTAPTest(prefix string, test *tapPoint, subtests map[string]bool) {
	name := prefix + cmp.Or(test.name, "a test without a name")
	prefix = text.Middle(name, maxPrefix) + " > "
	explained, failed := false, false
	for _, child := range test.children {
		explained = explained || child.status.Bad()
		if len(child.children) > 0 || subtests[child.name] || child.status == Skipped {
			s.addTAPTest(prefix, child, subtests)
		} else if child.status.Bad() && test.status.Bad() {
			said := child.name + "\n" + child.said.String()
			s.add(strings.TrimSuffix(prefix, " > "), failure(said), said)
			failed = true
		}
	}
	said := test.said.String()
	switch {
	case failed, explained && test.status.Bad():
	case len(test.children) == 0 && subtests[test.name] && strings.Contains(said, " exitCode: "): // a file did not load
		s.add(name, Broken, said)
	case test.status.Bad():
		s.add(name, failure(said), said)
	default:
		s.add(name, test.status, "")
	}
}
