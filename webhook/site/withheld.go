package site

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

// shownEvents is the only way in which a log reaches the site.
func (s *site) shownEvents(ctx context.Context, run string) ([]event.Event, error) {
	events, err := s.Store.ReadableEvents(ctx, run)
	withheld := func(e event.Event) bool {
		outcome, _ := record.Read[record.Outcome](e)
		return outcome.Withheld
	}
	if err != nil || !slices.ContainsFunc(events, withheld) {
		return events, err
	}
	return shortLog(events)
}

// shortLog stands in for the log of a run in whose change push protection found
// a secret. It has the cost and the files that were held back, and no text of the model's or of a tool's.
func shortLog(events []event.Event) (short []event.Event, err error) {
	run := report.Summarize(events)
	for _, e := range events {
		_, header := record.Read[record.Header](e)
		_, stage := record.Read[record.Stage](e)
		if spent := event.Sum([]event.Event{e}); spent.Steps > 0 {
			e.Payload = event.Reply{Usage: spent.Usage, Cost: spent.Cost, CostGuessed: spent.CostGuessed, Model: run.Model}
		} else if !header && !stage {
			continue
		}
		short = append(short, event.Event{Seq: len(short), Time: e.Time, Payload: e.Payload})
	}
	run.Outcome.Message = ""
	for _, fact := range []record.Fact{record.Change{HeldBack: run.Change.HeldBack}, *run.Outcome} {
		data, err := json.Marshal(fact)
		if err != nil {
			return nil, err
		}
		note := event.Note{Topic: fact.Topic(), Data: data}
		short = append(short, event.Event{Seq: len(short), Time: run.Last, Payload: note})
	}
	return short, nil
}
