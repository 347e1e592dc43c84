package proof

import (
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// This file is about runners that only exit, always or because the bug crashes them. Only the repository's
// own check is believed on its status alone, since a command that the model wrote could end as it likes.

// silent reports whether a command succeeded without naming a test.
func (o outcome) silent() bool { return o.OK() && o.tests.Len() == 0 }

// crashed reports whether a command failed before it could name a failure, although its code was built.
func (o outcome) crashed() bool {
	return o.unexplained && o.Failed == 0 && !results.NotBuilt(o.console)
}

// namesTests reports whether any part of the check does. A part that names none is then more likely a linter.
func namesTests(checks []outcome) bool {
	return slices.ContainsFunc(checks, func(o outcome) bool { return o.tests.Len() > 0 })
}

// runSilentCheck runs the check with the change's tests and without its code, if no name can show the fix.
func (p *prover) runSilentCheck(found *evidence) (err error) {
	silent := !namesTests(found.checks) && slices.ContainsFunc(found.checks, outcome.silent)
	if !p.change.hasCode || !p.change.hasTests || !silent && !found.before.crashed() {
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
		case !after.OK() || after.retried || recipe.SeesStaged(after.Command):
		case namesTests(found.checks) && after.Passed == 0:
		case !before.unexplained || !again.unexplained || before.lacksRunner():
		case results.NotBuilt(before.console):
			unbuilt = before.problem(NewCode, nil)
		case !before.notSetUp:
			return finding{fixed: []string{oneLine(after.Command)}}, true
		}
	}
	return finding{problem: unbuilt}, unbuilt != nil
}
