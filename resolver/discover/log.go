package discover

import (
	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// step is an event of the conversation. As a fact in the run's log it is no part of the agent's history.
type step struct {
	Event event.Event `json:"event"`
}

// Topic implements record.Fact.
func (step) Topic() string { return "discovery" }

// logWithin returns the conversation's log, with what it held before the run was resumed.
func logWithin(run *event.Log) *event.Log {
	var earlier []event.Event
	for _, kept := range record.All[step](run) {
		earlier = append(earlier, kept.Event)
	}
	return event.NewLog(runStore{run}, earlier)
}

type runStore struct{ run *event.Log }

// Append implements event.Store. It bills each call of the model to the run.
func (s runStore) Append(e event.Event) error {
	var err error
	switch paid := e.Payload.(type) {
	case event.SideCall:
		err = s.run.Append(paid)
	case event.Reply:
		err = s.run.Append(event.SideCall{
			Purpose: "recipe", Model: paid.Model, Usage: paid.Usage, Cost: paid.Cost, CostGuessed: paid.CostGuessed,
		})
	}
	if err != nil {
		return err
	}
	return record.Append(s.run, step{e})
}
