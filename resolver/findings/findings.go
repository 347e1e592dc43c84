// Package findings turns what a model found in a pull request into a review:
// ranked, anchored in the diff, and without what an earlier review has said.
package findings

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/git/diff"
)

// maxInline keeps a review readable. Further findings go into its summary.
const maxInline = 50

// Finding is one problem, at lines of the pull request's head.
type Finding struct {
	Path       string `json:"path"`
	Line       int    `json:"line" jsonschema:"in the head's file"`
	StartLine  int    `json:"start_line,omitempty" jsonschema:"first line of a range"`
	Severity   string `json:"severity" jsonschema:"high, medium or low"`
	Body       string `json:"body" jsonschema:"what goes wrong, and when"`
	Suggestion string `json:"suggestion,omitempty" jsonschema:"exact replacement for those lines, no fence"`
}

// Review is a set of findings, each part with the gravest first.
type Review struct {
	Inline []Placed
	// Outside could not be anchored in the diff.
	Outside []Placed
	// Similar have the code and the severity of an earlier finding, and may say the same in other words.
	Similar []Placed
	// Repeats counts those that were dropped, because an earlier review has their words.
	Repeats int

	fingerprints []string
}

// Placed is a finding whose lines have been checked.
type Placed struct {
	Finding
	// Applies is set if GitHub can commit the suggestion exactly as it stands.
	Applies bool
}

// Arrange places findings in a pull request's diff. head holds its files, and
// said the fingerprints that earlier reviews left.
func Arrange(found []Finding, shown diff.Diff, head fs.FS, said []string) Review {
	found = slices.Clone(found)
	for i := range found {
		found[i].tidy()
	}
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(rank(a.Severity), rank(b.Severity)) })
	var review Review
	seen := map[Finding]bool{}
	for _, finding := range found {
		if seen[finding] {
			continue
		}
		seen[finding] = true
		content, _ := fs.ReadFile(head, finding.Path) // a missing file has no lines
		lines := strings.Split(string(content), "\n")
		words, code := finding.fingerprints(lines)
		switch {
		case slices.Contains(said, words):
			review.Repeats++
		case slices.Contains(said, code):
			review.fingerprints = append(review.fingerprints, words)
			review.Similar = append(review.Similar, Placed{Finding: finding})
		default:
			review.fingerprints = append(review.fingerprints, strings.Fields(words+" "+code)...)
			review.place(finding, shown, lines)
		}
	}
	return review
}

func (r *Review) place(f Finding, shown diff.Diff, lines []string) {
	replaced := between(lines, f.StartLine, f.Line)
	if f.Suggestion == replaced {
		f.Suggestion = ""
	}
	switch {
	case len(r.Inline) == maxInline || !shown.Anchors(f.Path, f.Line, f.Line):
		r.Outside = append(r.Outside, Placed{Finding: f})
	case !shown.Anchors(f.Path, f.StartLine, f.Line):
		f.StartLine = f.Line
		r.Inline = append(r.Inline, Placed{Finding: f})
	default:
		overlaps := slices.ContainsFunc(r.Inline, func(other Placed) bool {
			return other.Applies && other.Path == f.Path && other.StartLine <= f.Line && f.StartLine <= other.Line
		})
		_, exact := Suggest(strings.Split(f.Suggestion, "\n"))
		// A comment cannot carry the carriage returns that the lines around it have.
		applies := f.Suggestion != "" && exact && !overlaps && !strings.Contains(replaced, "\r")
		r.Inline = append(r.Inline, Placed{f, applies})
	}
}

// tidy mends what models commonly get slightly wrong.
func (f *Finding) tidy() {
	f.Path = path.Clean(f.Path)
	if f.StartLine <= 0 {
		f.StartLine = f.Line
	}
	f.StartLine, f.Line = min(f.StartLine, f.Line), max(f.StartLine, f.Line)
	f.Severity = []string{"High", "Medium", "Low"}[rank(f.Severity)]
	f.Suggestion = strings.TrimSuffix(f.Suggestion, "\n")
	if code, fenced := strings.CutPrefix(f.Suggestion, "```suggestion\n"); fenced {
		f.Suggestion = strings.TrimSuffix(code, "\n```")
	}
}

func rank(severity string) int {
	switch strings.ToLower(severity) {
	case "high", "critical", "blocker", "major":
		return 0
	case "low", "minor", "nit":
		return 2
	}
	return 1
}

// between returns those of the lines first to last that exist.
func between(lines []string, first, last int) string {
	last = max(min(last, len(lines)), 0)
	return strings.Join(lines[min(max(first, 1)-1, last):last], "\n")
}
