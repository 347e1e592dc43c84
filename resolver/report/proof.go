package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// shownProof words a proof.
type shownProof struct{ *record.Proof }

func (p shownProof) flags() []string {
	var lines []string
	for _, flag := range p.Flags {
		line := markdown.Inline(text.Line(sentence(flag.Detail), 3*maxTitle))
		if flag.Path != "" {
			line = markdown.Code(flag.Path) + ": " + line
		}
		lines = append(lines, line)
	}
	return abridge(lines, maxListed)
}

func (p shownProof) line() string {
	reason := p.Reason
	if len(p.Fixed) > 0 {
		reason = strings.Replace(reason, p.Fixed[0], markdown.Code(p.Fixed[0]), 1)
	}
	return fmt.Sprintf("**%s:** %s", strings.TrimSuffix(sentence(string(p.Verdict)), "."), markdown.Inline(reason))
}

// details shows the commands, their results before and after, and the commit
// that they ran on.
func (p shownProof) details(commit string) string {
	var notes []string
	// The verdict names the first test that was fixed.
	if len(p.Fixed) > 1 {
		notes = append(notes, "Failed, then passed: "+codeList(p.Fixed))
	}
	if len(p.Preexisting) > 0 {
		notes = append(notes, "Already failing before the change: "+codeList(p.Preexisting))
	}
	if len(p.Flaky) > 0 {
		notes = append(notes, "Flaky: "+codeList(p.Flaky))
	}
	const tested = "Run by the bot on commit %s (tree %s), against commit %s. It says nothing of a later commit."
	before := p.Before[:min(12, len(p.Before))]
	notes = append(notes, fmt.Sprintf(tested, commit, markdown.Code(p.Tree), markdown.Code(before)))
	return paragraphs(p.line(), p.table(), bullets(notes), p.output())
}

func (p shownProof) table() string {
	if len(p.Runs) == 0 {
		return ""
	}
	trees := map[proof.Stage]string{
		proof.Before: "Before, with the new tests", proof.After: "After", proof.Check: "After, full check",
		proof.Base: "Before", proof.Setup: "Set-up", proof.OldTests: "After, with the old tests",
	}
	rows := []string{"| When | Command | Result |", "|---|---|---|"}
	before := func(run proof.Run) bool { return run.Stage == proof.Before || run.Stage == proof.Base }
	earlier := slices.DeleteFunc(slices.Clone(p.Runs), func(run proof.Run) bool { return !before(run) })
	for _, run := range append(earlier, slices.DeleteFunc(slices.Clone(p.Runs), before)...) {
		when := trees[run.Stage]
		if run.Retry {
			when += ", again"
		}
		// A second try is worth a row only if it passed, and a set-up only if it failed.
		if run.Stage == proof.Setup && !run.OK() || run.Stage != proof.Setup && (!run.Retry || run.OK()) {
			command := markdown.Cell(markdown.Code(text.Line(run.Command, 3*maxTitle)))
			rows = append(rows, fmt.Sprintf("| %s | %s | %s |", when, command, result(run)))
		}
	}
	return strings.Join(rows, "\n")
}

// output shows the failure that is the problem, or else the one that was fixed.
func (p shownProof) output() string {
	if p.Problem != nil && p.Problem.Output != "" {
		return folded("Output", markdown.Block("text", p.Problem.Output))
	}
	for _, run := range p.Runs {
		if run.Stage == proof.Before && run.Output != "" {
			return folded("The failure before the change", markdown.Block("text", run.Output))
		}
	}
	return ""
}

func result(run proof.Run) string {
	var parts []string
	for _, part := range []struct {
		count int
		word  string
	}{{run.Failed, "failed"}, {run.Passed, "passed"}, {run.Skipped, "skipped"}} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.count, part.word))
		}
	}
	if run.TimedOut {
		parts = append(parts, "out of time")
	} else if len(parts) == 0 || run.Failed == 0 && run.ExitCode != 0 {
		parts = append(parts, fmt.Sprint("exit ", run.ExitCode))
	}
	return fmt.Sprintf("%s (%s)", strings.Join(parts, ", "), run.Duration.Round(100*time.Millisecond))
}
