package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

const clearLine = "\r\x1b[K"

// feed turns events into the lines of a live timeline.
type feed struct {
	run   report.Run
	shown int
}

func (f *feed) lines(e event.Event) []string {
	noticed := len(f.run.Notices)
	f.run.Apply(e)
	var lines []string
	for _, entry := range f.run.Timeline[f.shown:] {
		if entry.Kind != report.Prompt {
			lines = append(lines, entry.Line())
		}
	}
	f.shown = len(f.run.Timeline)
	if rejection, ok := e.Payload.(event.Rejection); ok {
		lines = append(lines, "      refused: "+rejection.Rule)
	}
	for _, notice := range f.run.Notices[noticed:] {
		lines = append(lines, "      "+string(notice))
	}
	return lines
}

// progress prints a run's timeline as it grows. On a terminal, a last line
// keeps up with the step, the time, the cost and the current action.
type progress struct {
	out    *os.File
	live   bool
	ended  chan struct{}
	ticker sync.WaitGroup

	mu   sync.Mutex
	feed feed
}

func newProgress(out *os.File, earlier []event.Event) *progress {
	p := &progress{out: out, live: isLive(out), ended: make(chan struct{})}
	for _, e := range earlier {
		p.feed.lines(e)
	}
	if p.live {
		p.ticker.Go(p.tick)
	}
	return p
}

func (p *progress) show(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.print(p.feed.lines(e))
}

func (p *progress) tick() {
	for {
		select {
		case <-time.After(time.Second):
			p.mu.Lock()
			p.feed.run.Last = time.Now()
			p.print(nil)
			p.mu.Unlock()
		case <-p.ended:
			return
		}
	}
}

func (p *progress) print(lines []string) {
	var out string
	if len(lines) > 0 {
		out = text.Printable(strings.Join(lines, "\n")) + "\n"
	}
	if run := &p.feed.run; p.live && !run.Began.IsZero() {
		action := string(run.Stage)
		if action == "" || run.Stage == record.Working {
			action = run.Current()
		}
		out = clearLine + out + fitted(p.out, run.Figures()+" · "+action)
	}
	if out != "" {
		fmt.Fprint(p.out, out)
	}
}

func (p *progress) close() {
	close(p.ended)
	p.ticker.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live {
		fmt.Fprint(p.out, clearLine)
	}
	p.live = false
}

// isLive reports whether a line can be written over.
func isLive(out *os.File) bool { return isTerminal(out) && os.Getenv("TERM") != "dumb" }

// fitted returns as much of a line as a terminal shows without wrapping it.
func fitted(terminal *os.File, line string) string {
	width, _, _ := term.GetSize(int(terminal.Fd())) // without a size, the line is short
	return text.Printable(text.Start(line, max(width-1, 30)))
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// printResult keeps a model's text from driving a terminal. A pipe gets every byte.
func printResult(out io.Writer, result string) error {
	if isTerminal(out) {
		result = text.Printable(result)
	}
	_, err := fmt.Fprintln(out, result)
	return err
}
