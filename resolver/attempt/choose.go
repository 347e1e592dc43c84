package attempt

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

const maxEnding = 200

// entry is what one attempt came to, and how that compares.
type entry struct {
	attempt *Attempt
	Result
	// err is set if there is no result.
	err      error
	standing record.Standing
}

// choose records how the attempts compare, and makes the best one's change the run's.
func (g *Group) choose(ctx context.Context, entries []entry) (entry, error) {
	for i := range entries {
		entries[i].standing = entries[i].describe()
	}
	crossTest(ctx, entries)
	best := slices.MinFunc(entries, better)
	if interrupt.HandedOver(ctx, nil) {
		return best, interrupt.ErrHandedOver
	}
	choice := record.Choice{Chosen: best.attempt.options.number}
	for _, e := range entries {
		choice.Standings = append(choice.Standings, e.standing)
	}
	if err := record.Append(g.log, choice); err != nil || best.err != nil {
		return best, err
	}
	ctx, cancel := interrupt.Outlast(ctx, interrupt.Grace)
	defer cancel()
	best.attempt.options.SavePatch = g.savePatch
	return best, best.attempt.Save(ctx, best.attempt.options.Task.Parent, best.Files)
}

// better sorts the best attempt first. Each passes its own tests, so the one that
// fails the fewest of the others' passes the most of all.
func better(a, b entry) int {
	x, y := a.standing, b.standing
	return cmp.Or(
		cmp.Compare(b.rank(), a.rank()),
		cmp.Compare(x.Tried-x.Passed, y.Tried-y.Passed),
		cmp.Compare(x.Added+x.Removed, y.Added+y.Removed),
	)
}

// The ranks of what has no verdict, from worst to best.
const (
	noResult = iota
	nothingDone
	unfinished
	answered
	judged
)

func (e entry) rank() int {
	switch {
	case e.err != nil:
		return noResult
	case e.Stop != nil && e.standing.Added+e.standing.Removed > 0:
		return unfinished
	case e.Stop != nil || e.Proof == nil && e.Arguments == nil:
		return nothingDone
	case e.Proof == nil:
		return answered
	}
	rank := judged + 2*e.Verdict().Rank()
	if e.hasOnlyTests() {
		return rank // as the smaller diff, it would beat a fix with the same verdict
	}
	return rank + 1
}

func (e entry) describe() (standing record.Standing) {
	switch {
	case e.err != nil:
		return record.Standing{Ending: text.Line("failed: "+e.err.Error(), maxEnding)}
	case e.Stop != nil:
		standing.Ending = text.Line(string(e.Stop.Kind)+": "+e.Stop.Reason, maxEnding)
	case e.Question != "":
		standing.Ending = text.Line("asked: "+e.Question, maxEnding)
	case e.Proof == nil:
		standing.Ending = "changed nothing"
	default:
		standing.Verdict = e.Verdict()
	}
	change, _ := record.Last[record.Change](e.attempt.options.Log)
	for _, file := range change.Files {
		standing.Added += file.Added
		standing.Removed += file.Removed
	}
	return standing
}

// crossTest runs the proven tests of each proven attempt on the code of the other
// proven ones. No other can win, so no other is tried.
func crossTest(ctx context.Context, entries []entry) {
	proven := func(e entry) bool { return e.standing.Verdict == proof.Proven }
	var others []entry
	for _, e := range entries {
		if proven(e) {
			others = append(others, e)
		}
	}
	var testing sync.WaitGroup
	for i, e := range entries {
		if proven(e) {
			testing.Go(func() { entries[i].standing.Tried, entries[i].standing.Passed = e.tryTestsOf(ctx, others) })
		}
	}
	testing.Wait()
}

// tryTestsOf leaves out the tests that a cancel, the timeout or a broken sandbox kept from running.
func (e entry) tryTestsOf(ctx context.Context, others []entry) (tried, passed int) {
	o := e.attempt.options
	ctx, cancel := context.WithDeadline(ctx, o.proofEnd())
	defer cancel()
	for _, other := range others {
		if other.attempt == e.attempt || ctx.Err() != nil {
			continue
		}
		score, err := o.Site.CrossTest(ctx, o.Task.Before, e.Tree, other.Tree, other.TestCommand, other.Proof.Report)
		if err == nil {
			tried += score.Tried
			passed += score.Passed
		}
	}
	return tried, passed
}
