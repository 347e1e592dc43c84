package attempt

import (
	"cmp"
	"context"
	"encoding/json"
	"io"

	"github.com/issueresolver/issue-resolver/agentcore"
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

const maxQuoted = 500

// fallback is a result that could be delivered, from before the model was asked for a better test.
type fallback struct {
	Arguments json.RawMessage   `json:"arguments"`
	Omitted   []screen.Omission `json:"omitted,omitempty"`
	Proof     record.Proof      `json:"proof"`
	// Change holds the files, if the run can be resumed: its checkpoint has only the latest.
	Change []byte `json:"change,omitempty"`
}

// Topic implements record.Fact.
func (fallback) Topic() string { return "fallback" }

// fellBack says that the fallback is the result. It may have been pushed, so a resumed run must agree.
type fellBack struct{}

// Topic implements record.Fact.
func (fellBack) Topic() string { return "fell-back" }

// keep makes a result with a proof the fallback.
func (a *Attempt) keep(ctx context.Context, result Result) error {
	o := a.options
	kept := fallback{Arguments: result.Arguments, Omitted: result.Omitted, Proof: *result.Proof}
	if o.Checkpoint != nil {
		change, err := o.Git.Compare(ctx, o.Task.Start, result.Tree)
		if err != nil {
			return err
		}
		saved, err := o.Git.Save(ctx, change)
		if err != nil {
			return err
		}
		defer saved.Close()
		if kept.Change, err = io.ReadAll(saved); err != nil {
			return err
		}
	}
	return record.Append(o.Log, kept)
}

// best returns the last round's result and error, unless the fallback is better.
func (a *Attempt) best(ctx context.Context, last Result, failure error) (Result, error) {
	log := a.options.Log
	kept, exists := lastSinceSteered[fallback](log)
	if !exists {
		return last, failure
	}
	if failure != nil {
		last = last.stopped(ctx, event.StatusChange{}, failure)
	}
	why := whyWorse(last, Result{Files: Files{Omitted: kept.Omitted}, Proof: &kept.Proof})
	if why == "" {
		return last, nil
	}
	const notice = "The model was asked for a better test. Its earlier change is delivered, because the later work %s"
	record.Tellf(log, notice, record.Plain(text.Line(why, maxQuoted)))
	if err := record.Append(log, fellBack{}); err != nil {
		return last, err
	}
	return a.fallBack(ctx)
}

// fallBack makes the fallback the run's change and its proof again.
func (a *Attempt) fallBack(ctx context.Context) (Result, error) {
	o := a.options
	kept, _ := record.Last[fallback](o.Log)
	if kept.Change != nil {
		if _, err := o.Git.Restore(ctx, kept.Change); err != nil {
			return Result{}, err
		}
	}
	result := Result{Files: Files{kept.Proof.Tree, kept.Omitted}, Proof: &kept.Proof}
	result, err := result.withAnswer(agentcore.State{Result: kept.Arguments})
	if err != nil {
		return result, err
	}
	if err := a.Save(ctx, o.Task.Parent, result.Files); err != nil {
		return result, err
	}
	return result, record.Append(o.Log, kept.Proof)
}

// whyWorse says what became of the later result, or returns "" if it is as good as the earlier.
func whyWorse(later, earlier Result) string {
	switch {
	case later.Stop != nil:
		return "was cut short: " + later.Stop.Reason + "."
	case later.Question != "":
		return "ended with a question: " + later.Question
	case later.Proof == nil:
		return "undid it: " + later.Summary
	case later.hasOnlyTests() && !earlier.hasOnlyTests():
		return "undid it, and left only tests."
	}
	switch order := cmp.Compare(later.Verdict().Rank(), earlier.Verdict().Rank()); {
	case order < 0:
		return "was " + string(later.Verdict()) + ": " + later.Proof.Reason
	case order == 0 && later.warnings() > earlier.warnings():
		return "proved no more, and had more that was flagged or held back."
	}
	return ""
}

func (r Result) warnings() int { return len(r.Proof.Flags) + len(r.HeldBack()) }

func (r Result) hasOnlyTests() bool {
	return r.Proof.Problem != nil && r.Proof.Problem.Cause == proof.OnlyTests
}
