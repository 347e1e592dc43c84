package site

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

const pageSize = 50

// listing is one page of runs.
type listing struct {
	Runs []row `json:"runs"`
	// Next is the query for the older runs, if there are any.
	Next string `json:"next,omitempty"`
	// Newest is the address of the first page, unless this is it.
	Newest string       `json:"-"`
	Filter store.Filter `json:"-"`
}

// Filtered reports whether any run may have been left out.
func (l listing) Filtered() bool { return l.Filter != store.Filter{} }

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

// Badges say how the run ended and what became of its pull request, or where it stands.
func (r row) Badges() []report.Badge {
	if r.State != store.Ended {
		return []report.Badge{{Text: strings.ToLower(cmp.Or(standing(r.Run), r.State)), Tone: report.Busy}}
	}
	badges := report.Badges(record.Outcome{Kind: record.Kind(r.Outcome), Proof: proof.Verdict(r.Proof)}, r.WarningCount)
	if state := github.State(r.PullState); state == github.Merged || state == github.Closed {
		badges = append(badges, report.Badge{Text: r.PullState, Tone: report.Neutral})
	}
	return badges
}

// standing is empty for a run of which the log tells all.
func standing(run store.Run) string {
	switch {
	case run.State == store.Queued:
		return "Queued"
	case run.Stopping:
		return "Stopping…"
	case run.Waiting:
		return "Waiting for a worker"
	}
	return ""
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
			"opened updated pushed reviewed planned answered asked stopped failed ignored")},
		{"proof", l.Filter.Proof, strings.Fields("proven checked failing unverified")},
	}
}

func parameter(r *http.Request, name string) string {
	return text.Printable(strings.TrimSpace(r.URL.Query().Get(name)))
}

func (s *site) list(r *http.Request) (listing, error) {
	l := listing{Runs: []row{}, Filter: store.Filter{
		Repository: parameter(r, "repository"), State: parameter(r, "state"), Outcome: parameter(r, "outcome"),
		Proof: parameter(r, "proof"), Warned: parameter(r, "warnings") == "yes", Before: parameter(r, "before"),
	}}
	query := r.URL.Query()
	if l.Filter.Before != "" {
		query.Del("before")
		l.Newest = "/?" + query.Encode()
	}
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
