package site

import (
	"fmt"
	"slices"

	"github.com/issueresolver/issue-resolver/agentcore/event"
)

// chart is rectangles in a square of side 100, which the page stretches. Top names its scale.
type chart struct {
	Title, Top string
	Bars       []bar
}

type bar struct {
	Class, Tip          string
	X, Y, Width, Height float64
}

// column is the bar of a day that reaches from one share of the chart's height to another.
func (o overview) column(day int, from, to float64, class, tip string) bar {
	slot := 100 / float64(len(o.Days))
	return bar{
		Class: class, Tip: o.Days[day].Name + ": " + tip,
		X: slot * (float64(day) + 0.1), Width: slot * 0.8, Y: 100 * (1 - to), Height: 100 * (to - from),
	}
}

// part is one verdict's share of a stack of runs.
type part struct {
	verdict
	tip      string
	from, to float64
}

// stack piles up a tally's verdicts, so that the most runs would reach 1.
func (t tally) stack(most int) (parts []part) {
	below := 0
	for i, runs := range t.ByVerdict {
		if runs > 0 {
			from, to := float64(below)/float64(most), float64(below+runs)/float64(most)
			parts = append(parts, part{verdicts[i], fmt.Sprint(runs, " ", verdicts[i].Name), from, to})
		}
		below += runs
	}
	return parts
}

// Shares is one bar across, divided among the verdicts.
func (t tally) Shares() (c chart) {
	for _, p := range t.stack(t.Runs) {
		c.Bars = append(c.Bars, bar{Class: p.Class, Tip: p.tip, X: 100 * p.from, Width: 100 * (p.to - p.from), Height: 100})
		c.Title += p.tip + ". "
	}
	return c
}

// Charts are the runs and the cost by day.
func (o overview) Charts() []chart {
	mostRuns, mostCost := 0, 0.0
	for _, t := range o.Days {
		mostRuns, mostCost = max(mostRuns, t.Runs), max(mostCost, t.Cost)
	}
	runs := chart{Title: "Runs and verdicts by day", Top: fmt.Sprint(mostRuns)}
	cost := chart{Title: "Cost by day", Top: event.Totals{Cost: mostCost}.Dollars()}
	for i, t := range o.Days {
		for _, p := range t.stack(mostRuns) {
			runs.Bars = append(runs.Bars, o.column(i, p.from, p.to, p.Class, p.tip))
		}
		if t.Cost > 0 {
			cost.Bars = append(cost.Bars, o.column(i, 0, t.Cost/mostCost, "cost", t.Dollars()))
		}
	}
	return []chart{runs, cost}
}

// Axis names the first day, the middle one and the last.
func (o overview) Axis() []string {
	return []string{o.Days[0].Name, o.Days[len(o.Days)/2].Name, o.Days[len(o.Days)-1].Name}
}

// BusyDays are the days with a run, newest first.
func (o overview) BusyDays() []tally {
	days := slices.DeleteFunc(slices.Clone(o.Days), func(t tally) bool { return t.Runs == 0 })
	slices.Reverse(days)
	return days
}
