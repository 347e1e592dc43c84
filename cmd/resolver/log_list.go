package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/state"
)

const runsListed = 20

// listedRun is a line of the list of recent runs.
type listedRun struct {
	ID          string  `json:"id"`
	Subject     string  `json:"subject"`
	Result      string  `json:"result"`
	Cost        float64 `json:"cost"`
	CostGuessed bool    `json:"cost-guessed,omitempty"`
}

func listRuns(out io.Writer, folder state.Folder, format string) error {
	asJSON := strings.EqualFold(format, "json")
	if !asJSON && !strings.EqualFold(format, "text") {
		return wrong(fmt.Errorf("--format: the list of runs is text or json; for %q, name a run, or last", format))
	}
	ids := folder.Runs()
	runs := []listedRun{}
	for _, id := range ids[:min(len(ids), runsListed)] {
		runs = append(runs, readListedRun(folder, id))
	}
	if asJSON {
		return json.NewEncoder(out).Encode(runs)
	}
	if len(runs) == 0 {
		return printResult(out, "There are no runs in "+folder.Path()+" yet.")
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tSUBJECT\tCOST\tRESULT")
	for _, run := range runs {
		subject, result := text.Printable(text.Line(run.Subject, 50)), text.Printable(text.Line(run.Result, 100))
		cost := event.Totals{Cost: run.Cost, CostGuessed: run.CostGuessed}.Dollars()
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", run.ID, subject, cost, result)
	}
	return table.Flush()
}

func readListedRun(folder state.Folder, id string) listedRun {
	events, err := event.ReadFile(folder.LogPath(id))
	if err != nil {
		return listedRun{ID: id, Result: "its log cannot be read: " + err.Error()}
	}
	run := report.Summarize(events)
	return listedRun{id, subjectOf(run), cmp.Or(run.Result(), "not ended"), run.Cost, run.CostGuessed}
}

// subjectOf names a run's issue, or else the task that it was given.
func subjectOf(run *report.Run) string {
	if run.Number > 0 {
		return fmt.Sprintf("%s#%d %s", run.Repository, run.Number, run.Title)
	}
	first := slices.IndexFunc(run.Timeline, func(entry report.Entry) bool { return entry.Kind == report.Prompt })
	if run.Title != "" || first < 0 {
		return run.Title
	}
	return run.Timeline[first].Input
}
