package attempt

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// Group is a run's attempts. One alone has the run's log to itself; of several, each has a branch of it.
type Group struct {
	log      *event.Log
	attempts []*Attempt
	// undecided is set until one of several attempts is chosen.
	undecided bool
	savePatch func(patch io.Reader) error
}

// StartAll starts as many attempts as the settings ask for, or takes up those in the log.
func StartAll(ctx context.Context, options Options) (*Group, error) {
	plan, err := planAttempts(options)
	if err != nil {
		return nil, err
	}
	numbers := numbersIn(options.Log)
	g := &Group{
		log: options.Log, attempts: make([]*Attempt, len(numbers)),
		undecided: len(numbers) > 1, savePatch: options.SavePatch,
	}
	patch := &sharedPatch{save: options.SavePatch}
	failures := make([]error, len(numbers))
	var starting sync.WaitGroup
	for i, number := range numbers {
		own := options
		if number != 0 {
			own.number, own.Log = number, options.Log.Branch(number)
			own.Settings.MaxCost = config.Dollars(plan.MaxCost)
		}
		if g.undecided {
			own.SavePatch = func(change io.Reader) error { return patch.offer(number, change) }
		}
		starting.Go(func() { g.attempts[i], failures[i] = start(ctx, own, options.Log) })
	}
	starting.Wait()
	if err := cmp.Or(failures...); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

// planAttempts fixes how many there are, which a resumed run keeps whatever the settings have become.
func planAttempts(o Options) (record.Attempts, error) {
	plan, planned := record.Last[record.Attempts](o.Log)
	count := o.Settings.Attempts
	if planned || count < 2 || o.Brief.ReadOnly || sent(o.Log, o.Brief.Request.Cause) > 0 {
		return plan, nil
	}
	if !o.Site.RunsSideBySide() {
		const alone = "The run made one attempt instead of %d: " +
			"with `forward-ports` or `sandbox: none`, attempts would get in each other's way."
		record.Tellf(o.Log, alone, count)
		return plan, nil
	}
	const precision = 10_000
	share := (float64(o.Settings.MaxCost) - event.Sum(o.Log.Since(0)).Cost) / float64(count)
	// A limit of zero would be none.
	plan = record.Attempts{Count: count, MaxCost: max(math.Floor(share*precision), 1) / precision}
	return plan, record.Append(o.Log, plan)
}

// numbersIn lists the attempts that a run's result may still come from. An only attempt is number 0.
func numbersIn(run *event.Log) (numbers []int) {
	plan, several := record.Last[record.Attempts](run)
	if choice, decided := record.Last[record.Choice](run); decided || !several {
		return []int{choice.Chosen}
	}
	for i := range plan.Count {
		numbers = append(numbers, i+1)
	}
	return numbers
}

// ChosenLog returns, for reading, the log of the attempt that a run's result comes from.
func ChosenLog(run *event.Log) *event.Log {
	if choice, decided := record.Last[record.Choice](run); decided {
		return run.Branch(choice.Chosen)
	}
	if _, several := record.Last[record.Attempts](run); several {
		return &event.Log{}
	}
	return run
}

// sharedPatch is the run's one patch until an attempt is chosen, so that a killed run leaves the latest work.
type sharedPatch struct {
	save func(patch io.Reader) error

	mu     sync.Mutex
	author int
}

// offer lets an attempt without a change remove only its own patch.
func (s *sharedPatch) offer(number int, patch io.Reader) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if patch == nil && s.author != number {
		return nil
	}
	s.author = number
	return s.save(patch)
}

// Close ends every conversation, which runs the end hooks. It may be called again.
func (g *Group) Close() error {
	failures := make([]error, len(g.attempts))
	g.each(func(i int, a *Attempt) {
		if a != nil {
			failures[i] = a.Close()
		}
	})
	return errors.Join(failures...)
}

func (g *Group) each(do func(i int, a *Attempt)) {
	var working sync.WaitGroup
	for i, a := range g.attempts {
		working.Go(func() { do(i, a) })
	}
	working.Wait()
}

// Best runs the attempts side by side, and returns the one with the best evidence
// and its result. The error means that none has a result.
func (g *Group) Best(ctx context.Context) (*Attempt, Result, error) {
	entries := make([]entry, len(g.attempts))
	g.each(func(i int, a *Attempt) { entries[i] = run(ctx, a) })
	g.catchUp(ctx, entries)
	if !g.undecided {
		return entries[0].attempt, entries[0].Result, entries[0].err
	}
	handedOver := func(e entry) bool { return interrupt.HandedOver(ctx, e.err) }
	if slices.ContainsFunc(entries, handedOver) {
		return nil, Result{}, interrupt.ErrHandedOver
	}
	best, err := g.choose(ctx, entries)
	switch {
	case interrupt.HandedOver(ctx, err):
		return nil, Result{}, interrupt.ErrHandedOver
	case best.err != nil:
		return nil, Result{}, best.err
	case best.Stop == nil && (ctx.Err() != nil || err != nil):
		// Whoever cancels a run wants nothing delivered.
		return best.attempt, best.stopped(ctx, event.StatusChange{}, err), nil
	}
	return best.attempt, best.Result, nil
}

func run(ctx context.Context, a *Attempt) entry {
	result, err := a.Run(ctx)
	return entry{attempt: a, Result: result, err: err}
}

// catchUp sends attempts back to work that had finished before a comment was taken.
func (g *Group) catchUp(ctx context.Context, entries []entry) {
	_, decided := record.Last[record.Choice](g.log)
	if decided || slices.Contains(record.All[record.Stage](g.log), record.Publishing) {
		return // a resumed run must come to the result that may have been pushed
	}
	for again := true; again; {
		reopened := make([]bool, len(entries))
		g.each(func(i int, a *Attempt) {
			if entries[i].err != nil || entries[i].Stop != nil || ctx.Err() != nil {
				return
			}
			reopened[i], _ = a.steering.send(ctx) // a broken log fails the run at its next event
			if reopened[i] {
				entries[i] = run(ctx, a)
			}
		})
		again = slices.Contains(reopened, true)
	}
}
