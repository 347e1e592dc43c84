// Package proof gathers evidence that a change works: a test that fails without it and passes with it.
// That is evidence against mistakes, not against hostile code.
package proof

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// Request is a change to prove.
type Request struct {
	// Base and Changed are the trees before and after the change.
	Base, Changed fs.FS
	// Paths are the files that differ, with both names of a renamed one.
	Paths []string
	// TestCommand is the bash command that is said to show the fix. It may be empty.
	TestCommand string
	// Recipe gives the set-up, the check and the environment of all commands.
	recipe.Recipe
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
		err := errors.New("proof: a request needs Base, Changed and Open")
		return Report{Verdict: Unverified, Reason: "The proof could not run."}, err
	}
	p := &prover{Request: request, finished: map[step]outcome{}}
	p.report.Flags = findFlags(request)

	problem, err := p.prove(ctx)
	if late := (*outOfTime)(nil); errors.As(err, &late) {
		problem, err = &Problem{Cause: OutOfTime, Command: late.command, Output: late.output}, nil
	}
	if broken := (*brokenSetup)(nil); errors.As(err, &broken) {
		problem, err = &Problem{Cause: SetupFails, Command: p.Setup, Output: broken.output}, nil
	}
	report := p.report
	report.Preexisting = slices.Compact(slices.Sorted(slices.Values(report.Preexisting)))
	report.Flaky = slices.Compact(slices.Sorted(slices.Values(report.Flaky)))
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
	report Report
	// finished lets a check that equals the test command reuse its runs.
	finished map[step]outcome
	// baseSetupFails excuses a set-up that fails with the change.
	baseSetupFails bool
}
