package output

import "fmt"

// shortestFold is the run from which a note saves more than it hides. It is
// above the few lines of output that a workspace does not save to a file.
const shortestFold = 10

// folder replaces the inside of a run of passing or identical lines with a note.
type folder struct {
	emit   func(line)
	folded bool

	run  []line // the first shortestFold lines of the run
	last line
}

func (f *folder) add(next line) {
	if len(f.run) > 0 && next.text != f.last.text && (next.kind != passing || f.last.kind != passing) {
		f.flush()
	}
	if len(f.run) < shortestFold {
		f.run = append(f.run, next)
	}
	f.last = next
}

func (f *folder) flush() {
	run := f.run
	f.run = f.run[:0]
	if len(run) == shortestFold {
		what := "identical"
		if f.last.kind == passing {
			what = "passing"
		}
		note := line{first: run[0].last + 1, last: f.last.first - 1, kind: ordinary}
		note.text = fmt.Sprintf("[%d %s lines]", note.last-note.first+1, what)
		run, f.folded = []line{run[0], note, f.last}, true
	}
	for _, l := range run {
		f.emit(l)
	}
}
