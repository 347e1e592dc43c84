package attempt

import (
	"context"
	"errors"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

func TestWhichResultsAreProven(t *testing.T) {
	with := func(tree string, finish Finish) Result { return Result{Files: Files{Tree: tree}, Finish: finish} }
	open := record.Task{Pull: 2}
	for name, test := range map[string]struct {
		result Result
		task   record.Task
		want   bool
	}{
		"a new change":                   {with("new", Finish{}), open, true},
		"a question":                     {with("new", Finish{Question: "Which?"}), open, false},
		"a review":                       {with("", Finish{}), open, false},
		"all undone":                     {with("before", Finish{}), open, false},
		"a merge that keeps one side":    {with("before", Finish{}), record.Task{Updating: true}, true},
		"earlier work, proposed":         {with("parent", Finish{}), open, false},
		"earlier work, not yet proposed": {with("parent", Finish{}), record.Task{}, true},
		"earlier work with a new test":   {with("parent", Finish{TestCommand: "t"}), open, true},
	} {
		if deliverable(test.result, test.task, "before", "parent") != test.want {
			t.Errorf("%s: want %t", name, test.want)
		}
	}
}

func TestOnlyWhatMustBeMendedIsAFailure(t *testing.T) {
	cancelled, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("ada asked to stop"))
	for want, test := range map[string]struct {
		ctx    context.Context
		status event.StatusChange
		cause  error
	}{
		"stopped: ada asked to stop":              {cancelled, event.StatusChange{Status: event.Stuck}, nil},
		"stopped: the agent was stuck: in a loop": {t.Context(), event.StatusChange{Status: event.Stuck, Detail: "in a loop"}, nil},
		"stopped: spent; the setting is max-cost": {t.Context(), event.StatusChange{Status: event.Paused, Detail: "spent", Reason: "max-cost"}, nil},
		"stopped: overloaded":                     {t.Context(), event.StatusChange{Detail: "overloaded"}, &llm.Error{Kind: llm.Unavailable}},
		"failed: no space":                        {t.Context(), event.StatusChange{}, errors.New("no space")},
	} {
		result := Result{}.stopped(test.ctx, test.status, test.cause)
		if result.Stop.String() != want || (result.Cause != nil) != (result.Stop.Kind == record.Failed) {
			t.Errorf("%v, with the cause %v, is not %q", result.Stop, result.Cause, want)
		}
	}
}
