package results_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

type sample struct {
	read   func(*results.Set, io.Reader) error
	report string
	want   string // the skipped, passed, broken and failed tests
	said   string // by the last that failed
}

func samples() map[string]sample {
	return map[string]sample{
		"go": {(*results.Set).ReadGo, `not JSON
{"Action":"build-output","ImportPath":"b [b.test]","Output":"undefined: X\n"}
{"Action":"fail","Package":"b","FailedBuild":"b [b.test]"}
{"Action":"pass","Package":"a","Test":"TestTwice"}
{"Action":"fail","Package":"a","Test":"TestTwice"}
{"Action":"skip","Package":"a","Test":"TestSkip"}
{"Action":"output","Package":"a","Test":"TestOK","Output":"--- FAIL: TestOK\n"}
{"Action":"pass","Package":"a","Test":"TestOK"}
{"Action":"run","Package":"a","Test":"TestHang"}
{"Action":"output","Package":"a","Test":"TestHang","Output":"panic: test timed out\n"}
{"Action":"fail","Package":"a"}
{"Action":"skip","Package":"empty"}
`, "[a.TestSkip] [a.TestTwice a.TestOK] [b] [a.TestTwice (no. 2) a.TestHang]", "timed out"},

		"junit": {(*results.Set).ReadJUnit, `<?xml version="1.0" encoding="ISO-8859-1"?><testsuites><testsuite>
<testcase classname="a" name="retried"><flakyFailure/><system-out>FAILED</system-out></testcase>
<testcase classname="a" name="skip"><skipped/></testcase>
<testcase classname="" name="b"><error message="collection failure">SyntaxError</error></testcase>
<testcase classname="a" name="imports"><failure message="ImportError: cannot import name 'x'"/></testcase>
<testcase classname="a" name="bad"><failure message="assert">1 &lt; 0</failure></testcase>
</testsuite></testsuites>`, "[a.skip] [a.retried] [b a.imports] [a.bad]", "1 < 0"},

		"jest": {func(s *results.Set, r io.Reader) error { return s.ReadJest(r, "/repo") }, `{"testResults": [
{"name": "/repo/b.js", "status": "failed", "message": "Cannot find module"},
{"name": "/repo/a.js", "status": "failed", "assertionResults": [
  {"ancestorTitles": ["x"], "title": "ok", "status": "passed"}, {"title": 2, "status": "todo"},
  {"title": "new", "status": "failed", "failureMessages": ["TypeError: f is not a function\n    at o (/repo/a.test.js:1:2)"]},
  {"title": "bug", "status": "failed", "failureMessages": ["TypeError: f is not a function\n    at o (/repo/lib.js:1:2)"]}]}]}`,
			"[a.js > 2] [a.js > x > ok] [b.js a.js > new] [a.js > bug]", "lib.js"},

		"records": {func(s *results.Set, r io.Reader) error { return s.ReadRecords(r, "/repo") },
			`{"titles": ["a"], "status": "passed"}` + "\n" + `{"file": "/repo/f", "titles": ["b"], "status": "failed", "output": "why"}` + "\n" + `{"titles": ["cut`,
			"[] [a] [] [f > b]", "why"},

		"cargo": {(*results.Set).ReadCargo, `     Running unittests src/lib.rs (target/debug/deps/calc-0123456789abcdef)
test a::ok - should panic ... ok
test a::slow ... ignored, too slow
test a::bad ... FAILED

failures:

---- a::bad stdout ----
test printed ... ok
assertion failed

failures:
    a::bad
test result: FAILED. 1 passed
   Doc-tests calc
test src/lib.rs - add (line 3) ... ok
`, "[calc::a::slow] [calc::a::ok calc::src/lib.rs - add] [] [calc::a::bad]", "assertion failed"},

		"tap":   {(*results.Set).ReadTAP, "ok 1 - a\r\nnot ok 2 b\r\n# why\r\nnot ok 3 - c # TODO\r\nok 4\r\n1..4\r\n", "[c] [a] [] [b]", "why"},
		"times": {(*results.Set).ReadTAP, "1..2\nok 1 - a # time=28ms\nnot ok 2 - a # time=1.5s {\n", "[] [a] [] [a (no. 2)]", ""},
		"subtests": {(*results.Set).ReadTAPFile, `# Subtest: a.js
    # Subtest: good
        ok 1 - equal
    ok 1 - good
    # Subtest: bad
        not ok 1 - boom
          ---
          diff: |
            not ok 7 - quoted
          ...
    not ok 2 - bad
not ok 1 - a.js
# Subtest: b.js
not ok 2 - b.js
  ---
  exitCode: 1
  ...
ok 3 - c.js # time=1ms {
    ok 1 - later # SKIP
}
`, "[c.js > later] [a.js > good c.js] [b.js] [a.js > bad]", "quoted"},
		"ctest": {(*results.Set).ReadCTestLog, "1/2 Test: a\nOutput:\nTest Failed.\n-----\nTest Passed.\n\"a\" end time: now\n" +
			"2/2 Test: b\nwhy\n-----\nTest Failed.\n", "[] [a] [] [b]", "why"},
		"no plan": {(*results.Set).ReadTAP, "ok 1 - a\n", "[] [] [] []", ""},
	}
}

func TestReaders(t *testing.T) {
	t.Parallel()
	for name, sample := range samples() {
		var set results.Set
		if err := sample.read(&set, strings.NewReader(sample.report)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		failed := set.Named(results.Failed)
		if got := fmt.Sprint(set.Named(results.Skipped), set.Named(results.Passed), set.Named(results.Broken), failed); got != sample.want {
			t.Errorf("%s: got %s, want %s", name, got, sample.want)
		} else if len(failed) > 0 && !strings.Contains(set.Output(failed[len(failed)-1]), sample.said) {
			t.Errorf("%s: the output is %q", name, set.Output(failed[len(failed)-1]))
		}
	}
}

func TestALoudTestKeepsItsStartAndEnd(t *testing.T) {
	t.Parallel()
	var set results.Set
	report := "1..2\nnot ok 1 - loud\nstart\n" + strings.Repeat("é", 1<<20) + "\n" + strings.Repeat("noise\n", 10_000) + "end\nok 2 - next\n"
	err := set.ReadTAP(strings.NewReader(report))
	got := set.Output("loud")
	if err != nil || len(got) > 5000 || !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "end\n") || set.Status("next") != results.Passed {
		t.Errorf("got %q, %v", got, err)
	}
}

// Half of a secret could no longer be masked.
func TestOutputIsNotCutInsideAWord(t *testing.T) {
	t.Parallel()
	const secret = "0123456789abcdefghijklmnopqrstuvwxyz"
	var set results.Set
	err := set.ReadTAP(strings.NewReader("1..1\nnot ok 1 - a\n" + strings.Repeat(secret+" ", 500)))
	if rest := strings.Fields(strings.ReplaceAll(set.Output("a"), secret, "")); err != nil || fmt.Sprint(rest) != "[[…]]" {
		t.Errorf("beside whole words there is %q, %v", rest, err)
	}
}

func TestASyntaxErrorIsFoundOnAnyLine(t *testing.T) {
	t.Parallel()
	if !results.NotBuilt("  File \"a.py\", line 1\nSyntaxError: invalid syntax") || results.NotBuilt("expected a SyntaxError") {
		t.Error("misjudged")
	}
}

func FuzzReaders(f *testing.F) {
	for _, sample := range samples() {
		f.Add(sample.report)
	}
	f.Fuzz(func(t *testing.T, report string) {
		for name, sample := range samples() {
			var set results.Set
			_ = sample.read(&set, strings.NewReader(report))
			if set.Count(results.Skipped)+set.Count(results.Passed)+set.Count(results.Broken)+set.Count(results.Failed) != set.Len() {
				t.Errorf("%s: a test has no status", name)
			}
			for _, test := range set.Named(results.Failed) {
				if output := set.Output(test); len(output) > 5000 || !utf8.ValidString(output) {
					t.Errorf("%s: the output is %q", name, output)
				}
			}
		}
	})
}
