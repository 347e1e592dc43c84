package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/rehearse"
)

// rehearsalDisplay prints a rehearsal's results as they come, and its progress beside them.
type rehearsalDisplay struct {
	results io.Writer
	status  *statusLine
	// commit is the one under way, as the status names it, and recipe the one that was printed last.
	commit, recipe string
	began          time.Time
	// lacking are those that were printed, each once.
	lacking []string
}

func newRehearsalDisplay(results io.Writer, progress *os.File) *rehearsalDisplay {
	return &rehearsalDisplay{results: results, status: newStatusLine(progress)}
}

func (d *rehearsalDisplay) Notice(notice string) { d.print(notice + "\n") }

func (d *rehearsalDisplay) Began(commit rehearse.Commit, number, total int) {
	d.commit, d.began = fmt.Sprintf("[%d/%d] %s", number, total, commit.Short()), time.Now()
	d.status.set(d.began, d.commit+": setting up, and checking the base")
}

func (d *rehearsalDisplay) Prepared(replay rehearse.Replay) {
	if recipe := replay.RecipeText(); recipe != d.recipe {
		d.recipe = recipe
		d.print(fmt.Sprintf("The recipe for %s:\n%s\n", replay.Short(), recipe))
	}
	d.status.set(d.began, d.commit+": testing "+text.Line(replay.Subject, 100))
}

func (d *rehearsalDisplay) Ended(replay rehearse.Replay) {
	d.print(replay.Line())
	for _, sentence := range replay.Lacking {
		if !slices.Contains(d.lacking, sentence) {
			d.lacking = append(d.lacking, sentence)
			d.print("          " + text.Line(sentence, 600) + "\n")
		}
	}
}

func (d *rehearsalDisplay) print(lines string) {
	d.status.clear()
	fmt.Fprint(d.results, text.Printable(lines))
}

func (d *rehearsalDisplay) close() { d.status.clear() }

// statusLine says what is going on: on a terminal in one line that counts the seconds, elsewhere in a line each.
type statusLine struct {
	out *os.File
	// clear removes the line, so that something else can be printed.
	clear func()
}

func newStatusLine(out *os.File) *statusLine { return &statusLine{out: out, clear: func() {}} }

func (s *statusLine) set(since time.Time, status string) {
	s.clear()
	if !isLive(s.out) {
		fmt.Fprintln(s.out, text.Printable(status))
		return
	}
	stop := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for {
			fmt.Fprint(s.out, clearLine+fitted(s.out, fmt.Sprint(time.Since(since).Round(time.Second), " · ", status)))
			select {
			case <-time.After(time.Second):
			case <-stop:
				fmt.Fprint(s.out, clearLine)
				return
			}
		}
	})
	s.clear = sync.OnceFunc(func() {
		close(stop)
		ticking.Wait()
	})
}
