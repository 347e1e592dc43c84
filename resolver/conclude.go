package resolver

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/attempt"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/status"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

const (
	maxReason  = 1500
	maxNote    = 3000
	notedSteps = 14
)

// conclude records the outcome and posts the summary.
func (p *Pipeline) conclude(ctx context.Context, request Request, end ending, err error) (Result, error) {
	if end.comment != nil {
		defer end.comment.Stop()
	}
	if interrupt.HandedOver(ctx, err) {
		return Result{}, interrupt.ErrHandedOver
	}
	if isPostponed(ctx, request, end, err) {
		return Result{Postponed: true, Outcome: record.Outcome{Reason: request.secrets.Mask(err.Error())}}, err
	}
	log := request.Log
	outcome, err := outcomeOf(ctx, end.Outcome, err)
	spent := event.Sum(log.Since(0))
	outcome.Cost, outcome.CostGuessed = spent.Cost, spent.CostGuessed
	outcome.Reason = text.Line(request.secrets.Mask(outcome.Reason), maxReason)
	outcome.Message = request.secrets.Mask(outcome.Message)
	result := Result{Outcome: outcome}
	result.CheckpointUnsaved = !end.collected() && !outcome.Withheld && hasCheckpoint(ctx, request)
	if _, endedBefore := record.Last[record.Outcome](log); !endedBefore {
		noticeSteering(log, outcome)
		if result.CheckpointUnsaved {
			record.Tell(log, publish.PatchPlace(request.ID, request.LogURL))
		}
	}
	header, shown := record.Last[record.Header](log)
	if !shown {
		return result, errors.Join(err, record.Append(log, outcome))
	}
	marker := lastMarker(request, end, outcome)
	err = errors.Join(err, record.Append(log, marker), record.Append(log, outcome))

	ctx, cancel := interrupt.Outlast(ctx, p.patience()+interrupt.Grace)
	defer cancel()
	// Without a comment of its own, this worker ends that of the one that began the run.
	comment := cmp.Or(end.comment, status.New(request.source.writer(request), log, header.Number, marker))
	posting := comment.Finish(ctx, marker, outcome)
	result.SummaryDue = posting != nil
	switch {
	case posting == nil:
	case interrupt.HandedOver(ctx, posting):
		return Result{}, interrupt.ErrHandedOver
	case outcome.Kind == record.Answered || outcome.Kind == record.Asked || outcome.Kind == record.Planned:
		// The comment was the delivery.
		result.Kind, result.Reason = record.Failed, "the reply could not be posted: "+posting.Error()
		return result, errors.Join(posting, record.Append(log, result.Outcome))
	default:
		record.Tellf(log, "The summary could not be posted: %s", record.Plain(posting.Error()))
	}
	return result, err
}

func isPostponed(ctx context.Context, request Request, end ending, err error) bool {
	_, ignored := errors.AsType[trigger.Ignored](err)
	if err == nil || ignored || request.Postpone == nil || end.result != nil {
		return false
	}
	silent := end.comment == nil && ctx.Err() == nil
	return (silent || request.resumed) && request.Postpone(err)
}

// outcomeOf gives an outcome to a run that ended with only an error.
func outcomeOf(ctx context.Context, outcome record.Outcome, err error) (record.Outcome, error) {
	if reason, ignored := errors.AsType[trigger.Ignored](err); ignored {
		return record.Outcome{Kind: record.Ignored, Reason: reason.Error()}, nil
	}
	switch {
	case err == nil || outcome.Kind != "":
		return outcome, err
	case ctx.Err() != nil:
		return record.Outcome{Kind: record.Stopped, Reason: interrupt.Reason(ctx)}, nil
	}
	return record.Outcome{Kind: record.Failed, Reason: err.Error()}, err
}

// hasCheckpoint reports whether a resumed run has paid work.
func hasCheckpoint(ctx context.Context, request Request) bool {
	if request.Checkpoint == nil || !request.resumed {
		return false
	}
	saved, _ := attempt.SavedWork(ctx, request.Checkpoint, request.Log)
	return saved != nil
}

// lastMarker is what the run leaves for later ones.
func lastMarker(request Request, end ending, outcome record.Outcome) record.Marker {
	marker, logged := record.Last[record.Marker](request.Log)
	if !logged {
		marker = newMarker(request, request.Trigger)
	}
	marker.ID = request.ID
	if marker.Outcome != "" {
		return marker // the run had ended, and only its summary was left
	}
	marker.Outcome, marker.Delivered = outcome.Kind, outcome.Succeeded()
	marker.Counted = marker.Counted && (outcome.Kind != record.Ignored || request.resumed)
	marker.Steered = append(request.mergedComments(), attempt.Heard(request.Log)...)
	if marker.Delivered && outcome.Kind != record.Asked {
		marker.Read = end.task.Read
	}
	if end.collected() {
		marker.Note = text.Middle(request.secrets.Mask(note(attempt.ChosenLog(request.Log), *end.result, outcome)), maxNote)
	}
	return marker
}

// note tells a later run what this one did and learned. It costs no model call,
// so it can be written when the budget is gone or the model is down.
func note(log *event.Log, result attempt.Result, outcome record.Outcome) string {
	run := report.Summarize(log.Since(0))
	if outcome.Withheld {
		return prompts.Render("task/note-withheld", run.Change.HeldBack)
	}
	facts := struct {
		attempt.Finish
		Stopped string
		Proof   *record.Proof
		Steps   []report.Entry
	}{Finish: result.Finish, Proof: result.Proof}
	if result.Stop != nil {
		steps := slices.DeleteFunc(run.Timeline, func(entry report.Entry) bool {
			return entry.Kind != report.Call && entry.Kind != report.Speech
		})
		if len(steps) == 0 {
			return "" // the note before it still holds
		}
		facts.Stopped, facts.Steps = result.Stop.Reason, steps[max(len(steps)-notedSteps, 0):]
	}
	return prompts.Render("task/note", facts)
}
