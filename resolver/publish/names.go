package publish

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
)

// Names gives the bot's branches their names, under the prefix that it holds.
type Names string

// Names returns the names that the settings choose.
func (p Publisher) Names() Names { return Names(p.Settings.BranchPrefix) }

// Issue names the nth branch for an issue, from 1. A later one follows a closed
// pull request whose branch holds a person's commit.
func (n Names) Issue(number, nth int) string {
	return Nth(fmt.Sprintf("%sissue-%d", n, number), nth)
}

// IssueOf is the reverse of Issue.
func (n Names) IssueOf(branch string) (number, nth int, ok bool) {
	first, second, _ := strings.Cut(strings.TrimPrefix(branch, string(n)+"issue-"), "-")
	number, _ = strconv.Atoi(first)
	nth, _ = strconv.Atoi(second)
	nth = max(nth, 1)
	return number, nth, n.Issue(number, nth) == branch
}

// Unfinished names the branch for unfinished work on a pull request.
func (n Names) Unfinished(pull int) string { return fmt.Sprintf("%spr-%d", n, pull) }

// Prompt names the first branch for a workflow's prompt on a base, however the prompt's lines are wrapped.
func (n Names) Prompt(prompt, base string) string {
	words := strings.Join(strings.Fields(prompt), " ")
	return fmt.Sprintf("%stask-%.5x", n, sha256.Sum256([]byte(base+"\n"+words)))
}

// Nth names the nth branch for an issue or a prompt, from 1, after the first.
func Nth(first string, nth int) string {
	if nth == 1 {
		return first
	}
	return fmt.Sprintf("%s-%d", first, nth)
}
