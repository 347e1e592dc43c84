package proof

import (
	"context"
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

// Score says how many tests were tried, and how many of them passed.
type Score struct{ Tried, Passed int }

// CrossTest runs the tests that proved one change on the code of another. The request's
// Base is the tree with the tests, and Changed that with the code. Tests that take far
// longer than they did in their proof have not passed.
func CrossTest(ctx context.Context, request Request, proven Report) (score Score, err error) {
	names := slices.DeleteFunc(slices.Clone(proven.Fixed), func(name string) bool {
		return slices.ContainsFunc(proven.Runs, func(run Run) bool { return run.Gate == name })
	})
	change, err := readChange(request)
	if err != nil || len(names) == 0 {
		return score, err
	}
	// A runner that only exits is known by its command.
	commands := slices.DeleteFunc(slices.Clone(request.Checks()), func(part string) bool {
		return !slices.Contains(names, oneLine(part))
	})
	if len(commands) == 0 {
		commands = []string{request.TestCommand}
	}
	p := newProver(ctx, request, change, false)
	prepare := func(ctx context.Context) (Tree, error) { return p.Prepare(ctx, change.oldTests) }
	j := runner{Recipe: p.Recipe, secrets: p.Secrets}.start(ctx, prepare, commands)
	defer j.stop(context.Canceled)
	var longest outcome
	for _, run := range proven.Runs {
		longest.Duration = max(longest.Duration, run.Duration)
	}
	outcomes, err := p.wait(j, step{stage: After}, patienceAfter(longest))
	if err != nil {
		return score, err
	}
	score.Tried = len(names)
	for _, name := range names {
		passes := func(o outcome) bool {
			return o.tests.Status(name) == results.Passed || o.OK() && name == oneLine(o.Command)
		}
		if slices.ContainsFunc(outcomes, passes) {
			score.Passed++
		}
	}
	return score, nil
}
