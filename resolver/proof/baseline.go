package proof

import (
	"context"
	"slices"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// Baseline is the check on the untouched base. Any number of proofs can use it.
type Baseline struct {
	job *job
	// gates start the runs of the recipe's gates, each once.
	gates []func() *job

	mu    sync.Mutex
	begun map[recipe.Gate]*job
}

// StartBaseline runs the check in the background, until it or ctx ends.
func StartBaseline(
	ctx context.Context, prepare func(context.Context) (Tree, error), commands recipe.Recipe, secrets output.Masker,
) *Baseline {
	onBase := runner{Recipe: commands, secrets: secrets, onBase: true}
	b := &Baseline{job: onBase.start(ctx, prepare, commands.Checks()), begun: map[recipe.Gate]*job{}}
	for _, gate := range commands.Gates {
		b.gates = append(b.gates, func() *job {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.begun[gate] = onBase.forGates().start(ctx, prepare, []string{gate.Command})
			return b.begun[gate]
		})
	}
	return b
}

// Wait returns once the check has ended and its sandbox is closed.
func (b *Baseline) Wait() { <-b.job.ended }

// RunGates runs the gates one by one after the check, so that a proof need not. Call it once at most.
func (b *Baseline) RunGates() {
	b.Wait()
	for _, start := range b.gates {
		<-start().ended
	}
}

// gate returns the gate's run, or nil if RunGates has not come to it.
func (b *Baseline) gate(gate recipe.Gate) *job {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.begun[gate]
}

// TestsPass waits for the check, and reports whether a test passed in it. A
// check that names no test counts if it succeeds as a whole.
func (b *Baseline) TestsPass(ctx context.Context) (bool, error) {
	select {
	case <-b.job.ended:
	case <-ctx.Done():
		return false, ctx.Err()
	}
	outcomes := b.job.outcomes
	passes := slices.ContainsFunc(outcomes, func(o outcome) bool { return o.Passed > 0 })
	fails := slices.ContainsFunc(outcomes, func(o outcome) bool { return !o.silent() })
	return passes || len(outcomes) > 0 && !fails, b.job.err
}

// Broken waits for the check, and returns a run that failed for more than its tests. No proof can get past one.
func (b *Baseline) Broken() (Run, bool) {
	b.Wait()
	for _, o := range b.job.outcomes {
		if o.unexplained && !recipe.SeesStaged(o.Command) {
			return o.Run, true
		}
	}
	return Run{}, false
}

// Runs waits for the check, and returns its runs, or else that of the set-up that failed.
func (b *Baseline) Runs() []Run {
	b.Wait()
	if failed := b.job.tree.FailedSetup; failed != nil {
		return []Run{*failed}
	}
	var runs []Run
	for _, o := range b.job.outcomes {
		o.Stage = Base
		runs = append(runs, o.Run)
	}
	return runs
}
