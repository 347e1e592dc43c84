package site

import (
	"context"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

// guesses says whether a run's cost is a guess, which only its log knows. The list
// of runs is polled, so a log is read again only when its run has spent more.
type guesses struct {
	byRun sync.Map // of guess
}

type guess struct {
	cost    float64
	guessed bool
}

func (g *guesses) of(ctx context.Context, runs *store.Store, run store.Run) (bool, error) {
	stored, _ := g.byRun.Load(run.ID)
	known, _ := stored.(guess)
	if known.cost == run.Cost || known.guessed {
		return known.guessed, nil
	}
	events, err := runs.Events(ctx, run.ID)
	if err != nil {
		return false, err
	}
	guessed := event.Sum(events).CostGuessed
	g.byRun.Store(run.ID, guess{run.Cost, guessed})
	return guessed, nil
}

// Dollars is what the run has cost.
func (r row) Dollars() string {
	return event.Totals{Cost: r.Cost, CostGuessed: r.CostGuessed}.Dollars()
}
