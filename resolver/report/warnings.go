package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

// warnings say in Markdown why a change is not ready, what would make it so, and where to look.
type warnings struct {
	reason, remedy string
	lines          []string
}

func warningsOf(evidence *record.Proof, held []screen.Omission) warnings {
	var why proof.Draft
	var flags []string
	if evidence != nil {
		why, flags = evidence.Draft(), shownProof{evidence}.flags()
	}
	if len(held) > 0 {
		why.Reason += " Part of the change was held back."
		why.Remedy += " Add the files that were held back, if the change needs them."
	}
	return warnings{
		reason: markdown.Inline(strings.TrimSpace(why.Reason)), remedy: markdown.Inline(strings.TrimSpace(why.Remedy)),
		lines: slices.Concat(flags, heldBack(held)),
	}
}

func heldBack(omissions []screen.Omission) []string {
	var lines []string
	for _, omission := range omissions {
		lines = append(lines, fmt.Sprintf("Held back %s: %s.", markdown.Code(omission.Path), omission.Reason))
	}
	return text.Abridge(lines, maxListed)
}

func (r *Run) unread() string {
	const unread = "**This is a draft** because %s asked for it, and no person has. Mark it ready once you have read it."
	return fmt.Sprintf(unread, markdown.Code(r.Bot))
}

// Warnings returns, as lines of Markdown, all that the pull request of a run that
// has ended warns of, or would if there were one.
func (r *Run) Warnings() []string {
	if r.Outcome == nil {
		return nil
	}
	held := r.Change.HeldBack
	if r.pullHeldBack != nil {
		held = r.pullHeldBack
	}
	if r.Outcome.Withheld { // a flag quotes the change
		return heldBack(held)
	}
	found := warningsOf(cmp.Or(r.pullProof, r.Proof), held)
	if r.Outcome.Proof == "" { // unfinished work is neither ready nor a draft
		return found.lines
	}
	var lines []string
	if found.reason != "" {
		lines = append(lines, found.reason)
	} else if r.Bot != "" && r.Outcome.Kind == record.Opened {
		lines = append(lines, r.unread())
	}
	// The run's own commit may undo a test that an earlier one added.
	for _, line := range slices.Concat(found.lines, warningsOf(r.Proof, nil).lines) {
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}
