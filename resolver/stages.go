package resolver

import (
	"cmp"
	"context"
	"io"
	"math"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/budget"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/site"
	"github.com/issueresolver/issue-resolver/resolver/state"
	"github.com/issueresolver/issue-resolver/resolver/status"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// ending is what a run has come to, as far as it got.
type ending struct {
	record.Outcome
	// comment is nil until the request is admitted.
	comment *status.Comment
	// task is what was planned, and result what the attempt made of it, if there was one.
	task   record.Task
	result *attempt.Result
}

// collected reports whether the run got as far as holding the agent's files.
func (e ending) collected() bool { return e.result != nil && e.result.Collected() }

func (p *Pipeline) carryOut(ctx context.Context, request Request, open *resources) (ending, error) {
	if reached, ok := record.Last[record.Outcome](request.Log); ok {
		return ending{Outcome: reached}, nil // only the summary may be left to do
	}
	if request.Trigger.Kind == trigger.Stop {
		outcome, err := stopOthers(ctx, request)
		return ending{Outcome: outcome}, err
	}
	if request.Trigger.Kind == trigger.Help {
		outcome, err := p.help(ctx, request)
		return ending{Outcome: outcome}, err
	}
	return p.stages(ctx, request, open)
}

// stages is the pipeline. Each takes values and returns values.
func (p *Pipeline) stages(ctx context.Context, request Request, open *resources) (end ending, err error) {
	began := time.Now().Add(-record.Elapsed(request.Log.Since(0)))
	starting, preparing := p.contexts(ctx, request, open)

	admitted, err := p.admit(preparing, request, open) // sender, subject, repository
	end.comment = admitted.comment
	if err != nil {
		return end, err
	}
	scope, err := p.scope(request, admitted) // settings, publisher
	if err != nil {
		return end, err
	}
	request.budget = runBudget(scope)
	planned, err := plan(preparing, admitted, scope) // where the work starts and may go
	end.task = planned.Task
	if err != nil || planned.Outcome != nil {
		end.Outcome = *cmp.Or(planned.Outcome, &record.Outcome{})
		return end, err
	}
	place, err := p.openSite(preparing, request, admitted, scope, end.task, open) // checkout, set-up
	if err != nil {
		return end, err
	}
	defer noticeLacking(request.Log, place)
	brief, err := brief(preparing, request, admitted, scope, end.task, place.Recipe()) // the first message
	if err != nil {
		return end, err
	}
	attempts, err := attempt.StartAll(starting, p.attemptOptions(request, scope, place, end.task, brief, began))
	if err != nil {
		return end, err
	}
	open.add(attempts.Close)
	stopSteering := p.takeSteering(ctx, request, admitted)
	best, result, err := attempts.Best(ctx) // conversations, changes, proofs
	stopSteering()
	end.result = &result
	if err != nil {
		return end, err
	}
	end.Outcome, err = p.deliver(ctx, admitted.job, scope, publish.Work{Task: end.task, Result: result, Attempt: best})
	if ctx.Err() == nil {
		_ = attempts.Close() // so that the summary tells of the end hooks
	}
	return end, err
}

// contexts returns the one in which the attempt starts, and the same with a
// deadline for all before. A cancel does not end them in a resumed run, which
// must get its files back in order to save them.
func (p *Pipeline) contexts(
	ctx context.Context, request Request, open *resources,
) (starting, preparing context.Context) {
	timeout := max(config.Merge(p.Settings).Timeout, interrupt.Grace)
	starting, release := ctx, context.CancelFunc(func() {})
	if request.resumed {
		starting, release = interrupt.Outlast(ctx, math.MaxInt64)
	}
	preparing, cancel := context.WithTimeout(starting, timeout)
	open.add(func() error {
		cancel()
		release()
		return nil
	})
	return starting, preparing
}

// plan fixes the task. A resumed run keeps the one that its conversation is about.
func plan(ctx context.Context, admitted admission, scope job.Scope) (job.Plan, error) {
	if task, resumed := record.Last[record.Task](scope.Log); resumed {
		return job.Plan{Task: task}, scope.Refetch(ctx, task)
	}
	planned, err := admitted.job.Plan(ctx, scope)
	if err != nil || planned.Outcome != nil {
		return planned, asSettingError(err)
	}
	if admitted.job.Subject().Counted {
		// The run must count even if it is killed, so its comment is no courtesy.
		if err := admitted.comment.Update(ctx); err != nil {
			return planned, err
		}
	}
	return planned, record.Append(scope.Log, planned.Task)
}

// runBudget is max-cost, of which a resumed run has spent some.
func runBudget(scope job.Scope) *budget.Budget {
	spent := event.Sum(scope.Log.Since(0))
	limit := budget.Amount{Cost: float64(scope.Settings.MaxCost)}
	return budget.New(limit, budget.Amount{Cost: spent.Cost, Guessed: spent.CostGuessed})
}

func (p *Pipeline) attemptOptions(
	request Request, scope job.Scope, place *site.Site, task record.Task, brief attempt.Brief, began time.Time,
) attempt.Options {
	folder := state.Folder(scope.Settings.StateDir)
	return attempt.Options{
		Site: place, Git: scope.Git, Task: task, Brief: brief,
		Settings: scope.Settings, Model: p.Model, Secrets: request.secrets,
		Log: request.Log, Deadline: began.Add(scope.Settings.Timeout),
		Budget:     request.budget,
		Checkpoint: request.Checkpoint,
		SavePatch:  func(patch io.Reader) error { return folder.SavePatch(request.ID, patch) },
	}
}

// deliver has the job publish finished work, and saves the rest. Once begun, it goes on through a cancel.
func (p *Pipeline) deliver(ctx context.Context, j job.Job, scope job.Scope, work publish.Work) (record.Outcome, error) {
	// A log that is full must not keep the work from being saved.
	if err := record.Append(scope.Log, record.Publishing); interrupt.HandedOver(ctx, err) {
		return record.Outcome{}, interrupt.ErrHandedOver
	}
	ctx, cancel := interrupt.Outlast(ctx, scope.Settings.Timeout+p.patience()+interrupt.Grace)
	defer cancel()
	switch {
	case work.Stop != nil:
		outcome, err := scope.Publisher.SaveUnfinished(ctx, work, *work.Stop)
		return outcome, cmp.Or(err, work.Cause)
	case work.Question != "":
		return scope.Publisher.SaveUnfinished(ctx, work, record.Outcome{Kind: record.Asked, Message: work.Asking()})
	}
	return j.Deliver(ctx, scope, work)
}
