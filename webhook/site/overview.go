package site

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

const (
	day = 24 * time.Hour
	// maxRepositories have a line each. The others share one.
	maxRepositories = 50
)

// verdict sorts runs for the charts. Class gives it its colour.
type verdict struct{ Class, Name string }

var (
	proven     = verdict{"proven", "proven"}
	warned     = verdict{"warned", "proven, with warnings"}
	checked    = verdict{"checked", "checked"}
	unverified = verdict{"unverified", "unverified"}
	failing    = verdict{"failing", "failing"}
	unfinished = verdict{"unfinished", "stopped or failed"}
	other      = verdict{"other", "no verdict"}
	verdicts   = [...]verdict{proven, warned, checked, unverified, failing, unfinished, other}
)

func verdictOf(run store.Counted) verdict {
	switch kind, found := record.Kind(run.Outcome), proof.Verdict(run.Proof); {
	case kind == record.Stopped || kind == record.Failed:
		return unfinished
	case found == proof.Proven && run.WarningCount == 0:
		return proven
	case found == proof.Proven:
		return warned
	case found == proof.Checked:
		return checked
	case found == proof.Unverified:
		return unverified
	case found == proof.Failing:
		return failing
	}
	return other
}

// tally sums up the runs of a day, of a repository, or of all.
type tally struct {
	Name string
	event.Totals
	Runs, Opened, Merged, Closed int
	// ByVerdict is in the order of verdicts.
	ByVerdict [len(verdicts)]int
}

func tallyOf(run store.Counted) tally {
	t := tally{Runs: 1, Totals: event.Totals{Cost: run.Cost, CostGuessed: run.CostGuessed}}
	t.ByVerdict[slices.Index(verdicts[:], verdictOf(run))] = 1
	if record.Kind(run.Outcome) == record.Opened {
		t.Opened = 1
	}
	switch github.State(run.PullState) {
	case github.Merged:
		t.Merged = 1
	case github.Closed:
		t.Closed = 1
	}
	return t
}

func (t *tally) add(more tally) {
	t.Runs, t.Cost, t.CostGuessed = t.Runs+more.Runs, t.Cost+more.Cost, t.CostGuessed || more.CostGuessed
	t.Opened, t.Merged, t.Closed = t.Opened+more.Opened, t.Merged+more.Merged, t.Closed+more.Closed
	for i, runs := range more.ByVerdict {
		t.ByVerdict[i] += runs
	}
}

// Undecided counts the pull requests that are not known to be merged or closed.
func (t tally) Undecided() int { return t.Opened - t.Merged - t.Closed }

// PerMerge is the cost of all runs for each merged pull request, or empty.
func (t tally) PerMerge() string {
	if t.Merged == 0 {
		return ""
	}
	return event.Totals{Cost: t.Cost / float64(t.Merged), CostGuessed: t.CostGuessed}.Dollars()
}

// overview is the runs of the last days.
type overview struct {
	Repository string
	All        tally
	// Days are oldest first, and Repositories dearest first.
	Days, Repositories []tally
	// Others are the repositories past the limit.
	Others   tally
	KeptDays int
}

// Periods are the numbers of days that a reader can choose.
func (overview) Periods() []int { return []int{7, 30, 90} }

// Verdicts are the legend.
func (overview) Verdicts() []verdict { return verdicts[:] }

func (s *site) overviewPage(w http.ResponseWriter, r *http.Request) error {
	o := overview{Repository: parameter(r, "repository"), KeptDays: int((s.KeepLogs + day - 1) / day)}
	days, _ := strconv.Atoi(cmp.Or(parameter(r, "days"), "30"))
	if !slices.Contains(o.Periods(), days) {
		return refuse(w, r, http.StatusBadRequest, "The overview covers 7, 30 or 90 days.")
	}
	now, err := s.Store.Now(r.Context())
	if err != nil {
		return err
	}
	first := now.UTC().Truncate(day).AddDate(0, 0, 1-days)
	for i := range days {
		o.Days = append(o.Days, tally{Name: first.AddDate(0, 0, i).Format("2 Jan")})
	}
	byRepository := map[string]tally{}
	err = s.Store.Tally(r.Context(), first, o.Repository, func(run store.Counted) {
		one, repository := tallyOf(run), byRepository[run.Repository]
		o.All.add(one)
		o.Days[min(int(run.QueuedAt.Sub(first)/day), days-1)].add(one) // midnight may have passed
		repository.Name = run.Repository
		repository.add(one)
		byRepository[run.Repository] = repository
	})
	if err != nil {
		return err
	}
	ranked := slices.SortedFunc(maps.Values(byRepository), func(a, b tally) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(a.Name, b.Name))
	})
	o.Repositories = ranked[:min(len(ranked), maxRepositories)]
	for _, repository := range ranked[len(o.Repositories):] {
		o.Others.add(repository)
	}
	return render(w, http.StatusOK, "overview", o)
}
