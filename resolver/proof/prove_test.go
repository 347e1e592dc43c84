package proof_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/proof"
)

// These stories use a runner in shell that speaks TAP, because it is quick:
// each file in tests/ is a test, and status 77 skips it.
func shellRepository() files {
	return files{
		"run": `[ $# -gt 0 ] || set -- $(ls tests); echo "1..$#"; status=0
for name; do
	said=$(bash "tests/$name" 2>&1)
	case $? in 0) echo "ok 1 - $name";; 77) echo "ok 1 - $name # SKIP";; *) echo "not ok 1 - $name"; status=1;; esac
	echo "# $said"
done; exit $status`,
		"code":         "bug",
		"tests/steady": "true",
	}
}

func shellFix() files { return files{"code": "fixed", "tests/new": "grep fixed code"} }

// failsOnce fails on its first run ever, whichever sandbox that is in.
const failsOnce = `! mkdir "$OUTSIDE/ran"`

func TestVerdicts(t *testing.T) {
	t.Parallel()
	fix, fixed := shellFix(), []string{"new"}
	const build, detected = "mkdir dist && cp code dist", "detected"
	const silent = "for name in tests/*; do bash $name || exit; done"
	crashing := files{"run": "[ -e tests/new ] && grep -q bug code && exit 134\n" + shellRepository()["run"]}
	built := files{".gitignore": "dist", "code": "bug works", "tests/built": "grep works dist/code"}
	for _, test := range []struct {
		base         files
		setup, check string
		story
	}{
		{story: story{name: "no test command", change: fix, verdict: proof.Checked, cause: proof.NoTestCommand, stages: "check base"}},
		{story: story{name: "only tests", change: files{"tests/new": "true"}, command: "bash run new", verdict: proof.Checked, cause: proof.OnlyTests}},
		{story: story{name: "a status with no test", change: fix, command: "grep fixed code", verdict: proof.Checked, cause: proof.NoTestRan}},
		{story: story{name: "look-alike lines", change: fix, command: `echo 1..1; grep fixed code && echo "ok 1 - a" || echo "not ok 1 - a"`,
			verdict: proof.Checked, cause: proof.NoTestRan}},
		{story: story{name: "a command that does not exist", change: fix, command: "no-such-runner", verdict: proof.Unverified, cause: proof.NoTestRunner, output: "not found"}},
		{story: story{name: "results in the middle of a large output", change: fix, command: "seq 200000; bash run new; seq 200000", verdict: proof.Proven, fixed: fixed}},
		{story: story{name: "the test command cannot mend the tree for the check", command: "touch mended; bash run new",
			change: fix.with(files{"tests/other": "test -e mended"}), verdict: proof.Failing, cause: proof.CheckFails, fixed: fixed}},
		{base: files{"tests/bug": "grep fixed code"}, story: story{name: "a test that was there already", change: files{"code": "fixed"}, command: "bash run bug",
			verdict: proof.Proven, fixed: []string{"bug"}}},
		{base: files{"tests/bug": "grep fixed code"}, story: story{name: "a wrong fix for an old failure", change: files{"code": "wrong"}, command: "bash run",
			verdict: proof.Checked, cause: proof.StillFails, preexisting: []string{"bug"}}},
		{base: files{"tests/old": "false"}, story: story{name: "an old failure in the check", change: fix, command: "bash run new",
			verdict: proof.Proven, fixed: fixed, preexisting: []string{"old"}, stages: "after before before check base"}},
		{base: files{"tests/old": "grep -q fixed code && exit 77"}, story: story{name: "the code makes a failing test skip itself", change: fix, command: "bash run",
			verdict: proof.Checked, cause: proof.HiddenFailure, fixed: fixed, flags: "skipped-test"}},
		{base: files{"tests/old": "! grep -q fixed code || exit 77"}, story: story{name: "the code makes a passing test skip itself", change: fix, command: "bash run new",
			verdict: proof.Proven, fixed: fixed, flags: "skipped-test"}},
		{story: story{name: "a deleted test that passed", change: files{"code": "fixed", "tests/new": fix["tests/new"], "tests/steady": gone}, command: "bash run new",
			verdict: proof.Proven, fixed: fixed, flags: "deleted-test"}},
		{base: files{"tests/old": "grep bug code"}, story: story{name: "an edited test that would fail", change: fix.with(files{"tests/old": "grep . code"}), command: "bash run new",
			verdict: proof.Proven, fixed: fixed, flags: "changed-test", stages: "after before before check base old-tests old-tests"}},
		{base: files{"tests/bug": "grep right code"}, story: story{name: "a failing test is made to expect a wrong fix", command: "bash run bug",
			change: files{"code": "wrong", "tests/bug": "grep wrong code"}, verdict: proof.Proven, fixed: []string{"bug"}, flags: "changed-test"}},
		{check: "cp tests/steady tests/at$$-$RANDOM; bash run", story: story{name: "a name that differs in each run", change: fix, command: "bash run new",
			verdict: proof.Proven, fixed: fixed, stages: "after before before check base base"}},
		{check: "grep -q fixed code || cp tests/steady tests/old; bash run", story: story{name: "a name that the change takes away", change: fix,
			command: "bash run new", verdict: proof.Proven, fixed: fixed, flags: "deleted-test"}},
		{base: files{"tests/old": "name=code; grep . $name"}, story: story{name: "an inlined variable", change: fix.with(files{"tests/old": "grep . code"}), command: "bash run new",
			verdict: proof.Proven, fixed: fixed}},
		{base: files{"tests/moody": "grep bug code || " + failsOnce}, story: story{name: "a flaky test in the check", change: fix, command: "bash run new",
			verdict: proof.Proven, fixed: fixed, flaky: []string{"moody"}, stages: "after before before check base check"}},
		{story: story{name: "a test that is flaky after", change: fix.with(files{"tests/new": failsOnce}), command: "bash run new",
			verdict: proof.Checked, cause: proof.FlakyTest, flaky: fixed}},
		{story: story{name: "a test that is flaky before", change: fix.with(files{"tests/new": "grep fixed code || " + failsOnce}), command: "bash run new",
			verdict: proof.Checked, cause: proof.FlakyTest, flaky: fixed}},
		{base: files{"tests/old": "false"}, check: "bash run; grep bug code", story: story{name: "a new status beside an old failure", change: fix,
			verdict: proof.Failing, cause: proof.CheckFails, preexisting: []string{"old"}}},
		{check: "none", story: story{name: "no check", change: fix, command: "bash run new", verdict: proof.Unverified, cause: proof.NoCheck, fixed: fixed}},
		{check: "true", story: story{name: "a check with no test", change: fix, command: "bash run new", verdict: proof.Unverified, cause: proof.NonePassed, fixed: fixed}},
		{base: files{"tests/steady": "false"}, story: story{name: "every test fails on both sides", change: fix.with(files{"tests/new": "false"}), command: "bash run new",
			verdict: proof.Unverified, cause: proof.NonePassed, preexisting: []string{"steady"}}},
		{check: "no-such-tool", story: story{name: "a missing runner", change: fix, command: "no-such-tool new", verdict: proof.Unverified, cause: proof.NoRunner, output: "not found"}},
		{base: files{"tests/old": "false"}, check: "(bash run) && (grep bug code)", story: story{name: "an old failure does not hide the next part", change: fix,
			verdict: proof.Failing, cause: proof.CheckFails, preexisting: []string{"old"}}},
		{base: files{"tests/old": "false"}, check: "bash run && grep bug code", story: story{name: "an old failure is no excuse for what never ran", change: fix, command: "bash run new",
			verdict: proof.Unverified, cause: proof.CutShort, fixed: fixed, preexisting: []string{"old"}}},
		{check: `bash run && git diff --exit-code HEAD && test -z "$(git status --porcelain)$NO_COLOR"`, story: story{name: "the change is committed", change: fix, command: "bash run new",
			verdict: proof.Proven, fixed: fixed}},
		{base: files{"Makefile": "test:\n\tbash run\n", ".openhands/pre-commit.sh": "! git diff --cached | grep TODO"}, check: detected,
			story: story{name: "the hook sees the change staged", change: files{"code": "TODO"}, verdict: proof.Failing, cause: proof.CheckFails, output: "+TODO"}},

		{story: story{name: "the check stands in for the test command", change: fix, command: proof.WholeCheck, verdict: proof.Proven, fixed: fixed}},
		{base: crashing, story: story{name: "the bug crashes the runner", change: fix, command: "bash run new",
			verdict: proof.Proven, fixed: []string{"bash run"}}},
		{story: story{name: "only the model's command crashes", change: fix.with(files{"tests/new": "true"}),
			command: "grep -q fixed code && bash run new", verdict: proof.Checked, cause: proof.UnnamedBefore}},
		{check: "(bash run) && (test ! -e tests/new || grep -q fixed code)", story: story{name: "a linter's status is no crash",
			change: fix.with(files{"tests/new": "true"}), command: "grep -q fixed code && bash run new",
			verdict: proof.Checked, cause: proof.UnnamedBefore}},
		{check: silent, story: story{name: "a check that only exits", change: fix, command: "bash tests/new", verdict: proof.Proven, fixed: []string{silent}}},
		{check: silent, story: story{name: "a check that only exits, and a test command that names its test", change: fix, command: "bash run new",
			verdict: proof.Proven, fixed: fixed}},
		{check: silent, story: story{name: "a check that only exits is the test command", change: fix, command: silent,
			verdict: proof.Proven, fixed: []string{silent}}},
		{check: silent, story: story{name: "a check that only exits does not run the new test", command: "grep -q fixed code",
			change: fix.with(files{"tests/new": "true"}), verdict: proof.Unverified, cause: proof.Unreadable}},
		{check: silent, story: story{name: "a check that only exits is flaky before", command: silent,
			change: fix.with(files{"tests/new": "grep fixed code || " + failsOnce}), verdict: proof.Unverified, cause: proof.Unreadable}},
		{check: silent, story: story{name: "a check that only exits did not compile before", command: silent, verdict: proof.Checked, cause: proof.NewCode,
			change: fix.with(files{"tests/new": "grep fixed code || ! echo undefined reference to mul"})}},
		{check: silent, story: story{name: "a check that only exits breaks", change: fix.with(files{"tests/other": "grep bug code"}), command: "bash tests/new",
			verdict: proof.Failing, cause: proof.CheckFails}},
		{check: "(bash run steady) && (" + silent + ")", story: story{name: "a linter beside tests proves nothing", change: fix,
			verdict: proof.Checked, cause: proof.NoTestCommand}},

		{setup: build, base: built, story: story{name: "a right fix in what set-up builds", command: "bash run new",
			change: files{"code": "fixed works", "tests/new": "grep fixed dist/code"}, verdict: proof.Proven, fixed: fixed}},
		{setup: build, base: built, story: story{name: "a regression in what set-up builds", change: fix, command: "bash run new",
			verdict: proof.Failing, cause: proof.CheckFails, fixed: fixed}},
		{setup: build, base: built, story: story{name: "a change that breaks the build", change: files{"code": gone},
			verdict: proof.Failing, cause: proof.SetupFails, output: "code"}},
		{setup: "echo no network; false", story: story{name: "set-up fails on the base", change: fix, command: "bash run new",
			verdict: proof.Unverified, cause: proof.BaseNotSetUp, output: "no network", stages: "setup"}},
		{setup: `mkdir "$OUTSIDE/once"`, story: story{name: "set-up works only once", change: fix, command: "bash run new",
			verdict: proof.Unverified, cause: proof.SetupNotRepeatable}},

		{story: story{name: "a fix in a folder named spec", command: "bash run new", verdict: proof.Proven, fixed: fixed,
			change: files{"src/spec/parse.sh": "true", "tests/new": "grep true src/spec/parse.sh"}}},
		{story: story{name: "a test with its data and no fix", command: "bash run new", verdict: proof.Checked, cause: proof.OnlyTests,
			change: files{"test-data/input": "a", "tests/new": "grep a test-data/input"}}},
		{story: story{name: "documentation", change: files{"README.md": "Words."}, verdict: proof.Checked, cause: proof.OnlyProse}},
		{base: files{"help.sh": "cat README.md"}, story: story{name: "documentation that is loaded", change: files{"README.md": "Words."},
			verdict: proof.Checked, cause: proof.NoTestCommand}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			check := strings.TrimPrefix(cmp.Or(test.check, "bash run"), detected)
			newRig(t, shellRepository().with(test.base), settings{setup: test.setup, check: check}).tell(t, test.story)
		})
	}
}

func TestEachTreeIsSetUpOnceAndTheBaseCheckedOnce(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "log")
	r := newRig(t, shellRepository(), settings{setup: "echo set-up >>" + log, check: "cat code >>" + log + "; bash run"})
	r.tell(t, story{change: shellFix(), command: "bash run new", verdict: proof.Proven, fixed: []string{"new"}})
	r.tell(t, story{change: files{"code": "other"}, verdict: proof.Checked, cause: proof.NoTestCommand})
	// The base, the fix, the base with the fix's test, and the other change.
	if text, _ := os.ReadFile(log); strings.Count(string(text), "set-up") != 4 || strings.Count(string(text), "bug") != 1 {
		t.Errorf("%s", text)
	}
}

func TestTheDeadlineNamesTheCommand(t *testing.T) {
	t.Parallel()
	r := newRig(t, shellRepository(), settings{check: "grep -q fixed code && sleep 600"})
	r.tell(t, story{change: files{"code": "other"}, verdict: proof.Unverified, cause: proof.CheckBroken})
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
	defer cancel()
	report, err := r.prove(ctx, t, shellFix(), "")
	must(t, err)
	story{verdict: proof.Unverified, cause: proof.OutOfTime}.check(t, report)
	if !strings.Contains(report.Reason, "sleep 600") || report.Feedback() != nil {
		t.Errorf("got %+v", report)
	}
}

func TestACancelIsAnError(t *testing.T) {
	t.Parallel()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	report, err := newRig(t, shellRepository(), settings{check: "bash run"}).prove(cancelled, t, shellFix(), "bash run new")
	if !errors.Is(err, context.Canceled) || report.Verdict != proof.Unverified {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestStoredProofsKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	for stored, ready := range map[string]bool{
		`{"verdict": "proven", "reason": "a", "runs": [{"stage": "setup", "command": "b", "exit_code": 0}]}`: true,
		`{"verdict": "proven", "reason": "a", "flags": [{"kind": "weakened-test", "detail": "b"}]}`:          false,
		`{"verdict": "checked", "reason": "a", "problem": {"cause": "broken-before"}}`:                       false,
		`{"verdict": "unverified", "reason": "a"}`:                                                           false,
	} {
		var report proof.Report
		must(t, json.Unmarshal([]byte(stored), &report))
		if draft := report.Draft(); report.Ready() != ready || (draft.Reason == "") != ready || (draft.Remedy == "") != ready {
			t.Errorf("%s: %+v", stored, draft)
		}
	}
}

func TestAReportInTheTree(t *testing.T) {
	t.Parallel()
	run := `grep -q fixed code || failure='<failure/>'
mkdir -p target/surefire-reports
echo "<testsuite><testcase classname='A' name='b'>$failure</testcase></testsuite>" >target/surefire-reports/TEST-A.xml`
	newRig(t, files{"run": run, "code": "bug"}, settings{check: "bash run"}).tell(t, story{
		change: files{"code": "fixed"}, command: "bash run", verdict: proof.Proven, fixed: []string{"A.b"},
	})
}
