package report

import (
	"fmt"
	"slices"

	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

// leftOut names the paths that were taken to be no part of the work, on one line for each reason.
func (r *Run) leftOut() []string {
	var reasons []screen.Reason
	paths := map[screen.Reason][]string{}
	for _, omission := range r.Change.LeftOut {
		reasons = append(reasons, omission.Reason)
		paths[omission.Reason] = append(paths[omission.Reason], omission.Path)
	}
	slices.Sort(reasons)
	var lines []string
	for _, reason := range slices.Compact(reasons) {
		lines = append(lines, fmt.Sprintf("Left out %s: %s.", codeList(paths[reason]), reason))
	}
	return lines
}
