package site

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

const pageSize = 50

// listing is one page of runs.
type listing struct {
	Runs []row `json:"runs"`
	// Next is the query for the older runs, if there are any.
	Next   string       `json:"next,omitempty"`
	Filter store.Filter `json:"-"`
}

type row struct{ store.Run }

// Dollars is what the run has cost.
func (r row) Dollars() string {
	return event.Totals{Cost: r.Cost, CostGuessed: r.CostGuessed}.Dollars()
}

// Time is how long the run took, or has taken so far.
func (r row) Time() string {
	if r.StartedAt.IsZero() {
		return ""
	}
	return max(cmp.Or(r.EndedAt, time.Now()).Sub(r.StartedAt), 0).Round(time.Second).String()
}

// Tone is the class that colours the outcome.
func (r row) Tone() string {
	switch outcome := (record.Outcome{Kind: record.Kind(r.Outcome), Proof: proof.Verdict(r.Proof)}); {
	case r.State != store.Ended || outcome.Kind == record.Ignored:
		return "dim"
	case outcome.Succeeded():
		return "good"
	}
	return "bad"
}

// choice is a filter's menu.
type choice struct {
	Name, Chosen string
	Values       []string
}

// Choices returns the menus.
func (l listing) Choices() []choice {
	return []choice{
		{"state", l.Filter.State, []string{store.Queued, store.Running, store.Ended}},
		{"outcome", l.Filter.Outcome, strings.Fields(
			"opened updated pushed reviewed answered asked stopped failed ignored")},
		{"proof", l.Filter.Proof, strings.Fields("proven checked failing unverified")},
	}
}

func (s *site) list(r *http.Request) (listing, error) {
	query := r.URL.Query()
	get := func(name string) string { return text.Printable(strings.TrimSpace(query.Get(name))) }
	l := listing{Runs: []row{}, Filter: store.Filter{
		Repository: get("repository"), State: get("state"),
		Outcome: get("outcome"), Proof: get("proof"), Before: get("before"),
	}}
	runs, err := s.Store.Runs(r.Context(), l.Filter, pageSize+1)
	if len(runs) > pageSize {
		runs = runs[:pageSize]
		query.Set("before", runs[pageSize-1].ID)
		l.Next = "?" + query.Encode()
	}
	for _, run := range runs {
		l.Runs = append(l.Runs, row{run})
	}
	return l, err
}

func (s *site) listPage(w http.ResponseWriter, r *http.Request) error {
	l, err := s.list(r)
	if err != nil {
		return err
	}
	return render(w, http.StatusOK, "list", l)
}

func (s *site) listJSON(w http.ResponseWriter, r *http.Request) error {
	l, err := s.list(r)
	if err != nil {
		return err
	}
	return writeJSON(w, l)
}

func writeJSON(w http.ResponseWriter, value any) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(value)
}
