package proof

import (
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// This file is about runners that only exit. Only the repository's own check is believed
// on its status alone, since a command that the model wrote could end as it likes.

// silent reports whether a command succeeded without naming a test.
func (o outcome) silent() bool { return o.OK() && o.tests.Len() == 0 }

// runSilentCheck runs the check with the change's tests and without its code, if it names no test.
func (p *prover) runSilentCheck(found *evidence) (err error) {
	// Beside a part that names tests, one that names none is more likely a linter than a runner.
	named := slices.ContainsFunc(found.checks, func(o outcome) bool { return o.tests.Len() > 0 })
	if named || !p.change.hasCode || !p.change.hasTests || !slices.ContainsFunc(found.checks, outcome.silent) {
		return nil
	}
	patience := patienceAfter(found.checks...)
	found.checksBefore, err = p.run(step{stage: Before, wholeCheck: true}, patience)
	if err != nil || !slices.ContainsFunc(found.checksBefore, func(o outcome) bool { return o.unexplained }) {
		return err
	}
	found.checksBeforeAgain, err = p.run(step{stage: Before, wholeCheck: true, retry: true}, patience)
	return err
}

// judgeSilent looks for a part of the check that fails twice with the new tests alone, and succeeds with the change.
func judgeSilent(found evidence) (finding, bool) {
	var unbuilt *Problem
	for i, again := range found.checksBeforeAgain {
		after, before := found.checks[i], found.checksBefore[i]
		switch {
		case !after.silent() || after.retried || recipe.SeesStaged(after.Command):
		case !before.unexplained || !again.unexplained || before.lacksRunner():
		case results.NotBuilt(before.console):
			unbuilt = before.problem(NewCode, nil)
		case !before.notSetUp:
			return finding{fixed: []string{oneLine(after.Command)}}, true
		}
	}
	return finding{problem: unbuilt}, unbuilt != nil
}
