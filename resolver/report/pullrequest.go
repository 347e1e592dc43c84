package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

// The markers enclose the two parts of a description that each run writes anew.
// They also keep a command in it from starting a run where the bot has a
// person's login.
const (
	warningsBegin = markdown.MarkerPrefix + " warnings -->"
	warningsEnd   = markdown.MarkerPrefix + " warnings-end -->"
	proofBegin    = markdown.MarkerPrefix + " proof -->"
	proofEnd      = markdown.MarkerPrefix + " pull-request -->"
)

// Ready reports whether the change is proven, and nothing was flagged or held back.
func (r *Run) Ready() bool { return r.Proof != nil && r.Proof.Ready() && len(r.Change.HeldBack) == 0 }

// PullRequestBody returns the description of the pull request that closes the
// run's issue. What current says, whoever wrote it, stays: only the warnings and
// the proof are replaced, and the summary is added. The run must have a proof.
func (r *Run) PullRequestBody(current, summary string) string {
	above, below := cutPart(current, warningsBegin, warningsEnd)
	told, last := cutPart(paragraphs(above, below), proofBegin, proofEnd)
	warnings := r.warnings()
	details := markdown.Shorten(paragraphs(shownProof{r.Proof}.details(), bullets(r.leftOut())), maxBody-maxMessage)
	evidence := paragraphs(proofBegin, "---", details, r.footer(), proofEnd)
	summary = r.prose(summary)
	switch {
	case current == "":
		room := maxBody - len(warnings) - len(evidence)
		told = paragraphs(fmt.Sprintf("Closes #%d.", r.Number), markdown.Shorten(summary, room))
	case !strings.Contains(told, summary) && len(warnings+told+summary+evidence+last) < maxBody:
		told = paragraphs(told, "**Update**", summary)
	}
	return paragraphs(warnings, told, evidence, last)
}

// cutPart returns the text before and after a marked part, or else all of it.
func cutPart(text, begin, end string) (before, after string) {
	before, rest, _ := strings.Cut(text, begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return strings.TrimSpace(strings.ReplaceAll(text, begin, "")), ""
	}
	return strings.TrimSpace(before), strings.TrimSpace(after)
}

// warnings puts first what could have bought the proof its result.
func (r *Run) warnings() string {
	lines := slices.Concat(shownProof{r.Proof}.flags(), r.heldBack())
	if len(lines) == 0 {
		return ""
	}
	return paragraphs(warningsBegin, "> [!WARNING]\n> "+strings.ReplaceAll(bullets(lines), "\n", "\n> "), warningsEnd)
}
