package resolver

import (
	"fmt"
	"strconv"
	"strings"
)

// names gives the bot's branches their names, under the prefix that it holds.
type names string

func (r *run) names() names { return names(r.config.BranchPrefix) }

// issue names the nth branch for an issue, from 1. A later one follows a closed
// pull request whose branch holds a person's commit.
func (n names) issue(number, nth int) string {
	if nth == 1 {
		return fmt.Sprintf("%sissue-%d", n, number)
	}
	return fmt.Sprintf("%sissue-%d-%d", n, number, nth)
}

// issueOf is the reverse of issue.
func (n names) issueOf(branch string) (number, nth int, ok bool) {
	first, second, _ := strings.Cut(strings.TrimPrefix(branch, string(n)+"issue-"), "-")
	number, _ = strconv.Atoi(first)
	nth, _ = strconv.Atoi(second)
	nth = max(nth, 1)
	return number, nth, n.issue(number, nth) == branch
}

func (n names) aside(pull int) string { return fmt.Sprintf("%spr-%d", n, pull) }
