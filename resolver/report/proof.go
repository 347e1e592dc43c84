package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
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
		line := markdown.Inline(sentence(flag.Detail))
		if flag.Path != "" {
			line = markdown.Code(flag.Path) + ": " + line
		}
		lines = append(lines, line)
	}
	return abridge(lines, maxListed)
}

func (p shownProof) line() string {
	reason := markdown.Inline(withoutImportPaths(p.Reason, p.Fixed))
	return fmt.Sprintf("**%s:** %s", strings.TrimSuffix(sentence(string(p.Verdict)), "."), reason)
}

var goTest = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\w-]+\.[\w.-]+/[\w./~-]+?\.((?:Test|Example|Fuzz)\w*(?:/.*)?)$`)
})

// withoutImportPaths names Go's tests as their authors do, unless two would then have one name.
func withoutImportPaths(reason string, tests []string) string {
	var replacements []string
	taken := map[string]bool{}
	for _, test := range tests {
		short := goTest().ReplaceAllString(test, "$1")
		if taken[short] {
			return reason
		}
		taken[short] = true
		replacements = append(replacements, markdown.Code(test), markdown.Code(short))
	}
	return strings.NewReplacer(replacements...).Replace(reason)
}

// details has the commands, their results before and after, and the commit that
// they ran on. The title is for the fold that holds them.
func (p shownProof) details(commit string) (title, body string) {
	var notes []string
	title = "What ran"
	line := p.line()
	unnamed := func(test string) bool { return !strings.Contains(line, markdown.Code(test)) }
	if slices.ContainsFunc(p.Fixed, unnamed) {
		notes = append(notes, "Failed, then passed: "+codeList(p.Fixed))
	}
	if len(p.Preexisting) > 0 {
		notes = append(notes, "Already failing before the change: "+codeList(p.Preexisting))
		title += " · " + count(len(p.Preexisting), "old failure")
	}
	if len(p.Flaky) > 0 {
		notes = append(notes, "Flaky: "+codeList(p.Flaky))
	}
	if len(p.NotRun) > 0 {
		notes = append(notes, p.notRun()...)
		title += " · " + count(len(p.NotRun), "step") + " of CI not run"
	}
	const tested = "Run by the bot on commit %s (tree %s), against commit %s. It says nothing of a later commit."
	before := p.Before[:min(12, len(p.Before))]
	notes = append(notes, fmt.Sprintf(tested, commit, markdown.Code(p.Tree), markdown.Code(before)))
	return title, paragraphs(p.table(), bullets(notes), p.output())
}

// notRun gives a line to each reason.
func (p shownProof) notRun() []string {
	var reasons []string
	steps := map[string][]string{}
	for _, step := range p.NotRun {
		if steps[step.Reason] == nil {
			reasons = append(reasons, step.Reason)
		}
		steps[step.Reason] = append(steps[step.Reason], step.Name+" ("+step.From+")")
	}
	var lines []string
	for _, reason := range reasons {
		lines = append(lines, "Not run, because "+markdown.Inline(reason)+": "+codeList(steps[reason]))
	}
	return abridge(lines, 3*maxListed)
}

func (p shownProof) table() string {
	if len(p.Runs) == 0 {
		return ""
	}
	trees := map[proof.Stage]string{
		proof.Before: "Before, with the new tests", proof.After: "After", proof.Check: "After, full check",
		proof.Base: "Before", proof.Setup: "Set-up", proof.OldTests: "After, with the old tests",
		proof.Gate: "After", proof.BaseGate: "Before",
	}
	rows := []string{"| When | Command | Result |", "|---|---|---|"}
	before := func(run proof.Run) bool { return strings.HasPrefix(trees[run.Stage], "Before") }
	earlier := slices.DeleteFunc(slices.Clone(p.Runs), func(run proof.Run) bool { return !before(run) })
	for _, run := range append(earlier, slices.DeleteFunc(slices.Clone(p.Runs), before)...) {
		when := trees[run.Stage]
		if run.Retry {
			when += ", again"
		}
		if worthARow(run) {
			command := markdown.Cell(markdown.Code(text.Line(cmp.Or(run.Gate, run.Command), 3*maxTitle)))
			rows = append(rows, fmt.Sprintf("| %s | %s | %s |", when, command, result(run)))
		}
	}
	return strings.Join(rows, "\n")
}

// worthARow leaves out the runs that ended as one would assume.
func worthARow(run proof.Run) bool {
	if run.Stage == proof.Setup || run.Stage == proof.BaseGate {
		return !run.OK()
	}
	return !run.Retry || run.OK()
}

// output shows the failure that is the problem, or else the one that was fixed.
func (p shownProof) output() string {
	if p.Problem != nil && p.Problem.Output != "" {
		return paragraphs("The output:", markdown.Block("text", p.Problem.Output))
	}
	for _, run := range p.Runs {
		if run.Stage == proof.Before && !run.OK() && run.Output != "" {
			return paragraphs("The failure before the change:", markdown.Block("text", run.Output))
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
	} else if run.Gate != "" && run.OK() {
		parts = append(parts, "passed")
	} else if len(parts) == 0 || run.Failed == 0 && run.ExitCode != 0 {
		parts = append(parts, fmt.Sprint("exit ", run.ExitCode))
	}
	return fmt.Sprintf("%s (%s)", strings.Join(parts, ", "), run.Duration.Round(100*time.Millisecond))
}
