package proof_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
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
	for _, test := range []struct {
		base         files
		setup, check string
		story
	}{
		{story: story{name: "no test command", change: fix, verdict: proof.Checked, cause: proof.NoTestCommand, stages: "check"}},
		{story: story{name: "only tests", change: files{"tests/new": "true"}, command: "bash run new", verdict: proof.Checked, cause: proof.OnlyTests}},
		{story: story{name: "a status with no test", change: fix, command: "grep fixed code", verdict: proof.Checked, cause: proof.NoTestRan}},
		{story: story{name: "look-alike lines", change: fix, command: `echo 1..1; grep fixed code && echo "ok 1 - a" || echo "not ok 1 - a"`,
			verdict: proof.Checked, cause: proof.NoTestRan}},
		{story: story{name: "a command that does not exist", change: fix, command: "no-such-runner", verdict: proof.Failing, cause: proof.TestFails, output: "not found"}},
		{story: story{name: "results in the middle of a large output", change: fix, command: "seq 200000; bash run new; seq 200000", verdict: proof.Proven, fixed: fixed}},
		{story: story{name: "the test command cannot mend the tree for the check", command: "touch mended; bash run new",
			change: fix.with(files{"tests/other": "test -e mended"}), verdict: proof.Failing, cause: proof.CheckFails, fixed: fixed}},
		{base: files{"tests/bug": "grep fixed code"}, story: story{name: "a test that was there already", change: files{"code": "fixed"}, command: "bash run bug",
			verdict: proof.Proven, fixed: []string{"bug"}}},
		{base: files{"tests/bug": "grep fixed code"}, story: story{name: "an old failure is no excuse for a wrong fix", change: files{"code": "wrong"}, command: "bash run",
			verdict: proof.Failing, cause: proof.TestFails}},
		{base: files{"tests/old": "false"}, story: story{name: "an old failure in the check", change: fix, command: "bash run new",
			verdict: proof.Proven, fixed: fixed, preexisting: []string{"old"}, stages: "after before before check base"}},
		{base: files{"tests/old": "grep -q fixed code && exit 77"}, story: story{name: "the code makes a failing test skip itself", change: fix, command: "bash run",
			verdict: proof.Checked, cause: proof.HiddenFailure, fixed: fixed, flagged: true}},
		{story: story{name: "a deleted test that passed", change: files{"code": "fixed", "tests/new": fix["tests/new"], "tests/steady": gone}, command: "bash run new",
			verdict: proof.Proven, fixed: fixed, flagged: true}},
		{base: files{"tests/moody": failsOnce}, story: story{name: "a flaky test in the check", change: fix, command: "bash run new",
			verdict: proof.Proven, fixed: fixed, flaky: []string{"moody"}, stages: "after before before check base check"}},
		{story: story{name: "a test that is flaky after", change: fix.with(files{"tests/new": failsOnce}), command: "bash run new",
			verdict: proof.Checked, cause: proof.FlakyTest, flaky: fixed}},
		{story: story{name: "a test that is flaky before", change: fix.with(files{"tests/new": "grep fixed code || " + failsOnce}), command: "bash run new",
			verdict: proof.Checked, cause: proof.FlakyTest, flaky: fixed}},
		{base: files{"tests/old": "false"}, check: "bash run >/dev/null", story: story{name: "a deleted failure in a check that names no test", command: "bash run new",
			change: files{"code": "fixed", "tests/new": fix["tests/new"], "tests/old": gone}, verdict: proof.Checked, cause: proof.HiddenFailure, fixed: fixed, flagged: true}},
		{base: files{"tests/old": "false"}, check: "true", story: story{name: "a deleted failure that only the test command would run", command: "bash run",
			change: files{"code": "fixed", "tests/new": fix["tests/new"], "tests/old": gone}, verdict: proof.Checked, cause: proof.HiddenFailure, fixed: fixed, flagged: true}},
		{base: files{"tests/old": "false"}, check: "bash run; grep bug code", story: story{name: "a new status beside an old failure", change: fix,
			verdict: proof.Failing, cause: proof.CheckFails, preexisting: []string{"old"}}},
		{check: " ", story: story{name: "no check", change: fix, command: "bash run new", verdict: proof.Unverified, cause: proof.NoCheck, fixed: fixed}},
		{check: "no-such-tool", story: story{name: "a check that cannot run", change: fix, verdict: proof.Unverified, cause: proof.CheckBroken, output: "not found"}},
		{check: "bash run && grep bug code", story: story{name: "a linter that fails", change: fix, verdict: proof.Failing, cause: proof.CheckFails}},
		{base: files{"tests/old": "false"}, check: "(bash run) && (grep bug code)", story: story{name: "an old failure does not hide the next part", change: fix,
			verdict: proof.Failing, cause: proof.CheckFails, preexisting: []string{"old"}}},
		{setup: "cp requirements.txt installed", base: files{"requirements.txt": "old"}, story: story{name: "set-up follows the manifests", command: "bash run new",
			change:  files{"requirements.txt": "new", "tests/new": "grep new installed"},
			verdict: proof.Proven, fixed: fixed, flagged: true, stages: "setup after before before setup check"}},
		{setup: "cat requirements.txt; grep -q old requirements.txt", base: files{"requirements.txt": "old"}, story: story{name: "a change that breaks set-up",
			change: files{"requirements.txt": "nonsense"}, verdict: proof.Failing, cause: proof.SetupFails, flagged: true, output: "nonsense"}},
		{setup: `mkdir "$OUTSIDE/once"`, story: story{name: "set-up that fails on the base too", change: fix.with(files{"requirements.txt": "new"}), command: "bash run new",
			verdict: proof.Proven, fixed: fixed, flagged: true}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			if test.check == "" {
				test.check = "bash run"
			}
			newRig(t, shellRepository().with(test.base), recipe.Recipe{Setup: test.setup, Check: test.check}).tell(t, test.story)
		})
	}
}

func TestAStaleStateIsSetUpInEverySandbox(t *testing.T) {
	t.Parallel()
	request := newRig(t, shellRepository(), recipe.Recipe{Setup: "true", Check: "bash run"}).request(t, shellFix(), "bash run new")
	request.Stale = true
	report, err := proof.Prove(t.Context(), request)
	must(t, err)
	story{verdict: proof.Proven, fixed: []string{"new"}, stages: "setup after setup before before setup check"}.check(t, report)
}

func TestTheDeadlineNamesTheCommand(t *testing.T) {
	t.Parallel()
	request := newRig(t, shellRepository(), recipe.Recipe{Check: "sleep 600"}).request(t, shellFix(), "")
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	report, err := proof.Prove(ctx, request)
	must(t, err)
	story{verdict: proof.Unverified, cause: proof.OutOfTime}.check(t, report)
	if !strings.Contains(report.Reason, "sleep 600") || report.Feedback() != nil {
		t.Errorf("got %+v", report)
	}
}

func TestAFailedSandboxAndACancelAreErrors(t *testing.T) {
	t.Parallel()
	request := newRig(t, shellRepository(), recipe.Recipe{Check: "bash run"}).request(t, shellFix(), "bash run new")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if report, err := proof.Prove(cancelled, request); !errors.Is(err, context.Canceled) || report.Verdict != proof.Unverified {
		t.Errorf("got %+v, %v", report, err)
	}
	full := errors.New("disk full")
	request.Open = func(context.Context, func(string) bool) (workspace.Workspace, error) { return nil, full }
	if report, err := proof.Prove(t.Context(), request); !errors.Is(err, full) || report.Verdict != proof.Unverified {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestAReportInTheTree(t *testing.T) {
	t.Parallel()
	run := `grep -q fixed code || failure='<failure/>'
mkdir -p target/surefire-reports
echo "<testsuite><testcase classname='A' name='b'>$failure</testcase></testsuite>" >target/surefire-reports/TEST-A.xml`
	newRig(t, files{"run": run, "code": "bug"}, recipe.Recipe{Check: "true"}).tell(t, story{
		change: files{"code": "fixed"}, command: "bash run", verdict: proof.Proven, fixed: []string{"A.b"},
	})
}
