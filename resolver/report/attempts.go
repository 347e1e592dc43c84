package report

import (
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// attempts is what a log says of a run that makes several.
type attempts struct {
	plan     record.Attempts
	choice   record.Choice
	branches map[int]*branch
}

// branch is one attempt's part of the log.
type branch struct {
	Run
	// places holds where each of its entries stands in the whole run's timeline.
	places []int
	// open is its first entry that may still get a result.
	open int
}

// applyBranch takes in an event of one attempt. Its timeline is woven into the run's.
func (r *Run) applyBranch(e event.Event) {
	number := e.Branch
	if r.attempts.branches == nil {
		r.attempts.branches = map[int]*branch{}
	}
	if r.attempts.branches[number] == nil {
		r.attempts.branches[number] = &branch{Run: Run{Began: r.Began}}
	}
	b := r.attempts.branches[number]
	if _, replied := e.Payload.(event.Reply); replied {
		b.open = len(b.Timeline)
	}
	e.Branch = 0
	b.Apply(e)
	for len(b.places) < len(b.Timeline) {
		b.places = append(b.places, len(r.Timeline))
		r.Timeline = append(r.Timeline, Entry{})
	}
	for i := b.open; i < len(b.Timeline); i++ {
		entry := b.Timeline[i]
		entry.Attempt, entry.Title = number, fmt.Sprintf("[%d] %s", number, entry.Title)
		r.Timeline[b.places[i]] = entry
	}
	r.Model, r.Status = b.Model, b.Status
	if _, entered := record.Read[record.Stage](e); entered {
		r.Stage = r.attempts.stage(b.Stage)
	}
	r.adoptChosen()
}

// stage is Working while any attempt works, and otherwise the one that was entered last.
func (a attempts) stage(last record.Stage) record.Stage {
	for _, b := range a.branches {
		if b.Stage == record.Working && b.Status.Status == event.Running {
			return record.Working
		}
	}
	return last
}

// applyAttempts takes in the run's own facts about its attempts.
func (r *Run) applyAttempts(e event.Event) {
	if plan, ok := record.Read[record.Attempts](e); ok {
		r.attempts.plan = plan
	} else if choice, ok := record.Read[record.Choice](e); ok {
		r.attempts.choice = choice
		var lines []string
		for i, standing := range choice.Standings {
			lines = append(lines, strings.Join(r.attempts.cells(i+1, standing), " · "))
		}
		r.Timeline = append(r.Timeline, Entry{
			At: e.Time.Sub(r.Began), Kind: Milestone,
			Title: fmt.Sprintf("Chose attempt %d", choice.Chosen), Output: strings.Join(lines, "\n"),
		})
		r.adoptChosen()
	}
}

// adoptChosen makes the chosen attempt's change, proof and notices those of the run.
func (r *Run) adoptChosen() {
	chosen := r.attempts.branches[r.attempts.choice.Chosen]
	if chosen == nil {
		return
	}
	r.Change, r.Proof, r.Tasks = chosen.Change, chosen.Proof, chosen.Tasks
	r.summary, r.pullProof = chosen.summary, chosen.pullProof
	for _, notice := range chosen.Notices {
		r.notice(notice)
	}
}

// cells says as plain text how an attempt stands.
func (a attempts) cells(number int, standing record.Standing) []string {
	name, tests, cost := fmt.Sprint(number), "not run", ""
	if number == a.choice.Chosen {
		name += " (chosen)"
	}
	if standing.Tried > 0 {
		tests = fmt.Sprintf("passes %d of %d", standing.Passed, standing.Tried)
	}
	if b := a.branches[number]; b != nil {
		cost = b.Dollars()
	}
	diff := fmt.Sprintf("+%d −%d", standing.Added, standing.Removed)
	return []string{name, string(standing.Verdict) + standing.Ending, tests, diff, cost}
}

// comparison is empty unless one of several attempts was chosen.
func (a attempts) comparison() string {
	if a.choice.Chosen == 0 {
		return ""
	}
	const opening = "The run made %d attempts, with $%.2f of `max-cost` for each. They are ranked by their result, " +
		"then by the tests that proved the other attempts, then by the smaller diff.\n"
	lines := []string{
		fmt.Sprintf(opening, a.plan.Count, a.plan.MaxCost),
		"| Attempt | Result | The others' tests | Diff | Cost |", "|---|---|---|---|---|",
	}
	for i, standing := range a.choice.Standings {
		standing.Ending = markdown.Cell(standing.Ending)
		lines = append(lines, "| "+strings.Join(a.cells(i+1, standing), " | ")+" |")
	}
	return strings.Join(lines, "\n")
}
