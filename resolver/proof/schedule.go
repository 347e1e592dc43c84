package proof

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// step is one try of a stage.
type step struct {
	stage Stage
	retry bool
	// wholeCheck runs the check in place of the test command.
	wholeCheck bool
	gate       recipe.Gate
}

// prover runs each step of one proof once.
type prover struct {
	Request
	ctx    context.Context
	change change
	// again sets up anew every tree but the base.
	again bool
	jobs  map[step]*job
	runs  []Run
}

func newProver(ctx context.Context, request Request, change change, again bool) *prover {
	return &prover{Request: request, ctx: ctx, change: change, again: again, jobs: map[step]*job{}}
}

// begin starts a step, unless it has begun.
func (p *prover) begin(s step) *job {
	if slices.Equal([]string{p.TestCommand}, p.Checks()) {
		s.wholeCheck = false
		switch {
		case s.stage == After:
			s.stage = Check
		case s.stage == Base && !s.retry:
			return p.Baseline().job
		}
	}
	if s.stage == BaseGate && p.jobs[s] == nil {
		if begun := p.Baseline().gate(s.gate); begun != nil {
			return begun
		}
	}
	if p.jobs[s] == nil {
		p.jobs[s] = p.start(s)
	}
	return p.jobs[s]
}

func (p *prover) start(s step) *job {
	run := runner{Recipe: p.Recipe, secrets: p.Secrets, onBase: s.stage == Base || s.stage == BaseGate}
	commands := []string{p.TestCommand}
	switch {
	case s.stage == Gate || s.stage == BaseGate:
		run, commands = run.forGates(), []string{s.gate.Command}
	case s.stage == Check || s.stage == OldTests || s.wholeCheck:
		commands = p.Checks()
	}
	variant := Variant{Take: p.Paths}
	switch {
	case run.onBase:
		variant = Variant{}
	case s.stage == Before:
		variant = p.change.before
	case s.stage == OldTests:
		variant = p.change.oldTests
	}
	variant.Again = p.again && !run.onBase
	return run.start(p.ctx, func(ctx context.Context) (Tree, error) { return p.Prepare(ctx, variant) }, commands)
}

// run returns a step's outcomes, one for each command. See wait for patience.
func (p *prover) run(s step, patience time.Duration) ([]outcome, error) {
	return p.wait(p.begin(s), s, patience)
}

// wait adds a job's runs to the report. If patience is not zero, the job gets
// that much longer once its tree is set up, and then counts as timed out.
func (p *prover) wait(j *job, s step, patience time.Duration) ([]outcome, error) {
	if patience > 0 {
		p.stopUnless(j.prepared, j, longestPatience)
		p.stopUnless(j.ended, j, patience)
	}
	select {
	case <-j.ended:
	case <-p.ctx.Done():
		return nil, p.explain(p.ctx.Err(), j.commands)
	}
	outcomes := slices.Clone(j.outcomes)
	if failed := j.tree.FailedSetup; failed != nil {
		setup := p.addSetup(*failed)
		return unbuilt(j.commands, setup), nil
	}
	for i := range outcomes {
		o := &outcomes[i]
		o.Stage, o.Retry, o.Gate = s.stage, s.retry, s.gate.Name
		o.cutShort = o.cutShort || o.mayHaveStopped(p.Changed)
		p.runs = append(p.runs, o.Run)
	}
	return outcomes, p.explain(j.err, j.commands)
}

// stopUnless stops a job unless done is closed in time. It leaves half of the proof's time for what follows.
func (p *prover) stopUnless(done <-chan struct{}, j *job, patience time.Duration) {
	if deadline, ok := p.ctx.Deadline(); ok {
		patience = min(patience, time.Until(deadline)/2)
	}
	select {
	case <-done:
	case <-p.ctx.Done():
	case <-time.After(max(patience, time.Millisecond)):
		j.stop(errTooSlow)
	}
}

func (p *prover) addSetup(failed Run) Run {
	failed.Output = shorten(failed.Output, p.Secrets)
	p.runs = append(p.runs, failed)
	return failed
}

// explain names the command that met the deadline.
func (p *prover) explain(err error, commands []string) error {
	if err == nil || errors.As(err, &stopped{}) || !errors.Is(p.ctx.Err(), context.DeadlineExceeded) {
		return err
	}
	return stopped{&Problem{Cause: OutOfTime, Command: append(commands, p.Setup)[0]}}
}

// longestPatience is bounded only by the proof's deadline.
const longestPatience time.Duration = math.MaxInt64

// patienceAfter is how long to wait for a run on other code than the change's, which took so
// long. A bug may be an endless loop.
func patienceAfter(outcomes ...outcome) time.Duration {
	var took time.Duration
	for _, o := range outcomes {
		took += o.Duration
	}
	return max(10*took, time.Minute)
}

// stopAll ends the steps that were started ahead and turned out not to be needed.
func (p *prover) stopAll() {
	for _, j := range p.jobs {
		j.stop(context.Canceled)
	}
}

// unbuilt stands for the runs on a tree whose set-up failed.
func unbuilt(commands []string, setup Run) []outcome {
	var outcomes []outcome
	for _, command := range commands {
		run := Run{Command: command, ExitCode: max(setup.ExitCode, 1), TimedOut: setup.TimedOut}
		outcomes = append(outcomes, outcome{Run: run, console: setup.Output, unexplained: true, notSetUp: true})
	}
	return outcomes
}
