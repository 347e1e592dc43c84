package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// meaning is what a cause leads to. In its sentences, WHAT stands for the
// problem's hosts or tests, or else for its command, and RAN for what the check
// consists of. Without a remedy, the change is ready.
type meaning struct {
	verdict        Verdict
	reason, remedy string
}

const (
	noNewFailure = "The check (RAN) has no new failure, but "
	addATest     = "Add a test that fails without the change and passes with it."
)

var meanings = map[Cause]meaning{
	TestFails:  {Failing, "The test command fails with the change: WHAT.", "Make that test pass."},
	CheckFails: {Failing, "The change breaks the check (RAN): WHAT.", "Make the check pass again."},
	GateFails:  {Failing, "The change breaks what the repository's CI also checks: WHAT.", "Make that pass again."},
	SetupFails: {Failing, "Set-up works on the base but fails with the change.", "Make set-up work again."},

	NewCode:   {Checked, "The check (RAN) has no new failure, and tests of the new code pass: WHAT.", ""},
	OnlyProse: {Checked, "The check (RAN) has no new failure, and only documentation changed.", ""},

	NoTestCommand: {Checked, noNewFailure + "no test was named to show the fix.", addATest},
	NoTestRan:     {Checked, noNewFailure + "the test command ran no test that a known runner reported.", addATest},
	OnlyTests: {
		Checked, noNewFailure + "only tests changed, so none can fail before and pass after.",
		"Add the fix, or review the tests if they are all that was asked for.",
	},
	PassesBefore: {Checked, noNewFailure + "the test passes without the change too.", addATest},
	BrokenBefore: {
		Checked, noNewFailure + "without the change the test fails only because the code does not compile or import.",
		addATest,
	},
	UnnamedBefore: {Checked, noNewFailure + "no test that passes now was seen to fail without the change.", addATest},
	SlowBefore: {
		Checked, noNewFailure + "without the change this did not finish: WHAT.",
		"Give the test a time limit, so that it fails without the change.",
	},
	FlakyTest: {Checked, noNewFailure + "the evidence is flaky: WHAT.", "Make the test give one result each time."},
	HiddenFailure: {
		Checked, noNewFailure + "the change deletes or skips what failed before: WHAT.",
		"Bring that test back, or confirm that it should go.",
	},
	StillFails: {
		Checked, noNewFailure + "what failed in the test command before still fails: WHAT.",
		"Make that test pass, or name one that shows the fix.",
	},

	NoCheck: {Unverified, "No check was detected.", "Name the command that runs the tests in the check setting."},
	CheckBroken: {
		Unverified, "The check fails on the base too, with no test results to compare: WHAT.",
		"Mend that command on the base, or name another in the check setting.",
	},
	NonePassed: {
		Unverified, "No test was seen to pass in the check: WHAT.",
		"Give the tests what they need in the setup or start setting, " +
			"or set check to a command that reports its tests, as JUnit XML or TAP.",
	},
	Unreadable: {
		Unverified, "The check names no test that ran, and was not seen to fail without the change: WHAT.",
		"Add a test that makes the check fail without the change, or have the runner write JUnit XML or print TAP.",
	},
	CutShort: {
		Unverified, "A failure that the base has too may keep the rest of the check from running: WHAT.",
		"Mend or skip that failure on the base, or write the check setting as parts: (first) && (second).",
	},
	NoRunner: {
		Unverified, "A program that the check needs is not installed: WHAT.",
		"Install it in the setup setting, or set image to one that has it.",
	},
	NoTestRunner: {
		Unverified, "A program that the test command needs is missing: WHAT.",
		"Install it in the setup setting, or name a test that runs without it.",
	},
	BaseNotSetUp: {
		Unverified, "Set-up fails without the change, so nothing could be tested: WHAT.",
		"Mend that command on the base, or name another in the setup setting.",
	},
	SetupNotRepeatable: {
		Unverified, "Set-up fails when it runs a second time, with or without the change: WHAT.",
		"Make that command safe to run again.",
	},
	DownloadRefused: {
		Unverified, "Set-up was refused a download from WHAT.",
		"If that host is to be trusted, add it to the allow-hosts setting.",
	},
	OutOfTime: {
		Unverified, "Time ran out before this could finish: WHAT.",
		"Raise the timeout setting, or name a quicker command in the check setting.",
	},
}

func verdict(problem *Problem) Verdict {
	if problem == nil {
		return Proven
	}
	return meanings[problem.Cause].verdict
}

// reason is Markdown, with names set as code.
func reason(report Report, commands recipe.Recipe) string {
	problem := report.Problem
	if problem == nil {
		const proven = "%s failed before the change and passed after it, and the check (%s) has no new failure."
		return fmt.Sprintf(proven, some(report.Fixed), whatRan(commands, report))
	}
	sentence := meanings[problem.Cause].reason
	what := cmp.Or(some(problem.Hosts), some(problem.Tests), markdown.Code(oneLine(problem.Command)))
	named := ""
	if verdict(problem) == Checked || problem.Cause == CheckFails && problem.Tests != nil {
		named = " (" + whatRan(commands, report) + ")"
	}
	return strings.NewReplacer("WHAT", what, " (RAN)", named).Replace(sentence)
}

// whatRan names the parts of the check and the gates that could show a new failure.
func whatRan(commands recipe.Recipe, report Report) string {
	var names []string
	for _, part := range commands.Checks() {
		names = append(names, shortName(part))
	}
	for _, gate := range commands.Gates {
		notRun := slices.ContainsFunc(report.NotRun, func(left recipe.NotRun) bool { return left.Name == gate.Name })
		if !notRun && !slices.Contains(report.Preexisting, gate.Name) {
			names = append(names, gate.Name)
		}
	}
	return some(slices.Compact(names))
}

// shortName lets a long script go by the last command in it that does some work.
func shortName(script string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || oneLine(script) == strings.TrimSpace(script) {
		return oneLine(script)
	}
	name, end := script, uint(0)
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || call.Pos().Offset() < end {
			continue
		}
		end = call.End().Offset()
		if !slices.Contains([]string{"echo", "printf", "cat", "tee", "cd", "true", "exit"}, call.Args[0].Lit()) {
			name = script[call.Args[0].Pos().Offset():end]
		}
	}
	return oneLine(name)
}

// Draft says in whole sentences why a change is not ready, and what would make it so.
type Draft struct{ Reason, Remedy string }

// Draft is the zero value for a change that is ready.
func (r Report) Draft() Draft {
	switch {
	case r.Problem != nil && meanings[r.Problem.Cause].remedy != "":
		return Draft{r.Reason, meanings[r.Problem.Cause].remedy}
	case r.Problem == nil && r.Verdict != Proven:
		return Draft{cmp.Or(r.Reason, "The change was not tested."), "Ask for the work again."}
	case len(r.Flags) > 0:
		return Draft{
			"The change alters existing tests, how they run, or dependencies.",
			"Confirm that each flagged change is wanted, or undo it.",
		}
	}
	return Draft{}
}

// Ready reports whether the change may be a ready pull request, not a draft.
func (r Report) Ready() bool { return r.Draft() == Draft{} }

// some names the first few of a list.
func some(names []string) string { return markdown.Names(names, 3) }

func oneLine(words string) string { return text.Line(words, 120) }
