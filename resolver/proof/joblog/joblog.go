// Package joblog cuts the log of a GitHub Actions job to the part that explains
// its failure.
package joblog

import (
	"bytes"
	"fmt"
	"io"

	"github.com/issueresolver/issue-resolver/internal/text"
)

const (
	// MinBudget is the smallest budget that can hold a useful part.
	MinBudget = 256
	// maxLine bounds a kept line; the rest of a longer one is dropped.
	maxLine = 1000
	// maxRawLine is how much of a line is looked at, with its colours and redrawn parts.
	maxRawLine = 64 << 10
)

// FailingPart returns at most budget bytes of a job's log: for the first step
// that failed and for the last, the command, the lines around its first
// failures, and its end. Time stamps, colours and redrawn progress bars are
// removed, and gaps are marked. A log with no error gives its end. Memory grows
// with the budget, not with the log.
func FailingPart(log io.Reader, budget int) (string, error) {
	if budget < MinBudget {
		return "", fmt.Errorf("a job log needs a budget of at least %d bytes, not %d", MinBudget, budget)
	}
	job := job{budget: budget, current: newStep(budget)}
	var cleaned []byte
	for line, err := range text.Lines(log, maxRawLine) {
		if err != nil {
			return "", fmt.Errorf("read the job log: %w", err)
		}
		cleaned = clean(cleaned[:0], line)
		job.take(cleaned)
	}
	return job.render(), nil
}

// job follows a log from step to step.
type job struct {
	budget               int
	current, first, last *step // first and last are steps that failed
	inHeader             bool  // in the group that shows a step's script and environment
	cleaningUp           bool
}

func (j *job) take(line []byte) {
	command, isCommand := bytes.CutPrefix(line, []byte("##["))
	switch {
	case isCommand && bytes.HasPrefix(command, []byte("group]Run ")):
		j.endStep()
		j.current.title, j.inHeader = string(command[len("group]"):]), true
	case isCommand && bytes.HasPrefix(command, []byte("endgroup]")):
		j.inHeader = false
	case isCommand && bytes.HasPrefix(command, []byte("error]")):
		j.current.failed = true
		j.current.exited = j.current.exited ||
			bytes.HasPrefix(command, []byte("error]Process completed with exit code"))
		j.current.add(append([]byte("Error: "), command[len("error]"):]...), true)
	case isCommand && bytes.HasPrefix(command, []byte("debug]")), len(line) == 0:
	case bytes.HasPrefix(line, []byte("Post job cleanup.")),
		bytes.HasPrefix(line, []byte("Cleaning up orphan processes")):
		// Without an error, the last real step says more than the cleaning up.
		if j.current.failed || j.first != nil {
			j.endStep()
		}
		j.cleaningUp = !j.current.failed && j.first == nil
	case j.cleaningUp:
	case j.inHeader:
		j.current.addScript(line)
	case isCommand:
		_, message, _ := bytes.Cut(command, []byte("]"))
		j.current.add(message, false)
	default:
		j.current.add(line, looksLikeFailure(line))
	}
}

func (j *job) endStep() {
	j.inHeader, j.cleaningUp = false, false
	switch ended := j.current; {
	case !ended.failed:
	case j.first == nil || (ended.exited && !j.first.exited):
		// A step can print errors and still succeed; an exit code is surer.
		j.first, j.last = ended, nil
	default:
		j.last = ended
	}
	j.current = newStep(j.budget)
}

func (j *job) render() string {
	if !j.current.failed && j.first == nil {
		return j.current.render(j.budget)
	}
	j.endStep()
	if j.last == nil {
		return j.first.render(j.budget)
	}
	last := j.last.render(j.budget / 2)
	return j.first.render(j.budget-len(last)-1) + "\n" + last
}
