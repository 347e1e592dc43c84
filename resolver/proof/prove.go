// Package proof finds out how a repository is set up and checked, and gathers
// evidence that a change works: a test that fails without it and passes with it.
// That is evidence against mistakes, not against hostile code.
package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/internal/text"
)

// Request is a change to prove.
type Request struct {
	// Base and Changed are the trees before and after the change.
	Base, Changed fs.FS
	// Paths are the files that differ, with both names of a renamed one.
	Paths []string
	// TestCommand is the bash command that is said to show the fix. It may be empty.
	TestCommand string
	// Commands gives the set-up, the check and the environment of all commands.
	Commands
	// Stale says that the frozen state was not set up for Base with Setup, so
	// every sandbox runs Setup first. Otherwise only those with a changed manifest do.
	Stale bool
	// Open gives a fresh sandbox: the state frozen after set-up, holding Base
	// with those of Paths applied that include accepts. Prove closes each
	// before it opens the next.
	Open func(ctx context.Context, include func(path string) bool) (workspace.Workspace, error)
	// Secrets, if set, are masked in output before it is shortened.
	Secrets output.Masker
}

// Prove runs the test command with and without the change, and then the check.
// When ctx's deadline comes first, the report names the command that could not
// finish. An error means that a sandbox failed or ctx was cancelled; the report
// is then Unverified and holds the runs so far.
func Prove(ctx context.Context, request Request) (Report, error) {
	if request.Base == nil || request.Changed == nil || request.Open == nil {
		return Report{Verdict: Unverified, Reason: "The proof could not run."}, errors.New("proof: a request needs Base, Changed and Open")
	}
	p := &prover{Request: request, base: newTree(request.Base), changed: newTree(request.Changed), finished: map[attempt]outcome{}}
	p.report.Flags = p.flags()

	problem, err := p.judge(ctx)
	if late := (*outOfTime)(nil); errors.As(err, &late) {
		problem, err = &Problem{Cause: OutOfTime, Command: late.command, Output: late.output}, nil
	}
	if broken := (*brokenSetup)(nil); errors.As(err, &broken) {
		problem, err = &Problem{Cause: SetupFails, Command: p.Setup, Output: broken.output}, nil
	}
	report := p.report
	slices.Sort(report.Preexisting)
	slices.Sort(report.Flaky)
	report.Preexisting, report.Flaky = slices.Compact(report.Preexisting), slices.Compact(report.Flaky)
	if err != nil {
		report.Verdict, report.Reason = Unverified, "The proof could not run to its end."
		return report, fmt.Errorf("proof: %w", err)
	}
	report.Problem = problem
	report.Verdict, report.Reason = verdict(problem), reason(report)
	return report, nil
}

// prover holds the state of one proof.
type prover struct {
	Request
	base, changed *tree
	report        Report
	// finished lets a check that equals the test command reuse its runs.
	finished map[attempt]outcome
	// baseSetupFails excuses a set-up that fails with the change.
	baseSetupFails bool
}

// judge returns the gravest problem, or nil for a proven change.
func (p *prover) judge(ctx context.Context) (*Problem, error) {
	ofTest, err := p.judgeTest(ctx)
	if err != nil || verdict(ofTest) == Failing {
		return ofTest, err
	}
	ofCheck, err := p.judgeCheck(ctx)
	if err != nil || ofCheck != nil {
		return ofCheck, err
	}
	return ofTest, nil
}

func verdict(problem *Problem) Verdict {
	if problem == nil {
		return Proven
	}
	switch problem.Cause {
	case TestFails, CheckFails, SetupFails:
		return Failing
	case NoCheck, CheckBroken, OutOfTime:
		return Unverified
	}
	return Checked
}

func reason(report Report) string {
	if report.Problem == nil {
		return some(report.Fixed) + " failed before the change and passed after it, and the check has no new failure."
	}
	command, tests := oneLine(report.Problem.Command), some(report.Problem.Tests)
	const checked = "The check has no new failure, but "
	switch report.Problem.Cause {
	case TestFails:
		return "The test command fails with the change: " + cmp.Or(tests, command) + "."
	case CheckFails:
		return "The change breaks the check: " + cmp.Or(tests, command) + "."
	case SetupFails:
		return "Set-up works on the base but fails with the change."
	case NoTestCommand:
		return checked + "no test was named to show the fix."
	case NoTestRan:
		return checked + "the test command ran no test that a known runner reported."
	case OnlyTests:
		return checked + "only tests changed, so none can fail before and pass after."
	case PassesBefore:
		return checked + "the test passes without the change too."
	case BrokenBefore:
		return checked + "without the change the test fails only because the code does not compile or import."
	case UnnamedBefore:
		return checked + "no test that passes now was seen to fail without the change."
	case SlowBefore:
		return checked + "without the change this did not finish: " + command + "."
	case FlakyTest:
		return checked + "the evidence is flaky: " + tests + "."
	case HiddenFailure:
		return checked + "the change deletes or skips what failed before: " + cmp.Or(tests, command) + "."
	case NoCheck:
		return "No check was detected; set one with the check setting."
	case CheckBroken:
		return "The check fails on the base too, with no test results to compare: " + command + "."
	default:
		return "Time ran out before this could finish: " + command + "."
	}
}

// some names the first few of a list.
func some(names []string) string {
	const shown = 3
	var list []string
	for _, name := range names[:min(len(names), shown)] {
		list = append(list, oneLine(name))
	}
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(list, ", "), len(names)-shown)
	}
	return strings.Join(list, ", ")
}

func oneLine(words string) string { return text.Line(words, 120) }
