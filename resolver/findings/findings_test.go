package findings_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/issueresolver/issue-resolver/internal/property"
	"github.com/issueresolver/issue-resolver/resolver/findings"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/git/diff"
	"github.com/issueresolver/issue-resolver/resolver/github"
)

// The diff shows lines 2 to 4 and line 7 of "a", and all of "dos".
var (
	head  = fstest.MapFS{"a": {Data: []byte("1\n2\n3\n4\n5\n6\n7\n8\n")}, "dos": {Data: []byte("1\r\n")}}
	shown = diff.Diff{Files: []diff.File{
		{FileChange: git.FileChange{Path: "a"}, Hunks: []diff.Hunk{{NewStart: 2, NewLines: 3}, {NewStart: 7, NewLines: 1}}},
		{FileChange: git.FileChange{Path: "dos"}, Hunks: []diff.Hunk{{NewStart: 1, NewLines: 1}}},
	}}
	bot = github.Identity{Login: "bot[bot]"}
)

func TestOnlyASuggestionThatAppliesIsOne(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		finding findings.Finding
		want    string
	}{
		"a line":           {findings.Finding{Path: "./a", Line: 2, Suggestion: "  two\n"}, "```suggestion\n  two\n```"},
		"a range":          {findings.Finding{Path: "a", Line: 2, StartLine: 4, Suggestion: "x\ny"}, "```suggestion\nx\ny\n```"},
		"fenced":           {findings.Finding{Path: "a", Line: 2, Suggestion: "```suggestion\ntwo\n```"}, "\n\n```suggestion\ntwo\n```\n"},
		"holding a fence":  {findings.Finding{Path: "a", Line: 2, Suggestion: "```go\n```"}, "````suggestion\n```go\n```\n````"},
		"no change":        {findings.Finding{Path: "a", Line: 2, Suggestion: "2"}, ""},
		"across hunks":     {findings.Finding{Path: "a", Line: 7, StartLine: 4, Suggestion: "x"}, ""},
		"CRLF":             {findings.Finding{Path: "dos", Line: 1, Suggestion: "x"}, ""},
		"only in the body": {findings.Finding{Path: "a", Line: 2, Body: "```suggestion\nx\n```"}, ""},
	} {
		body := findings.Arrange([]findings.Finding{test.finding}, shown, head, nil).Post("Summary.", "run", "head").Comments[0].Body
		if !strings.Contains(body, test.want) || strings.Contains(body, "suggestion") != (test.want != "") {
			t.Errorf("%s: %s", name, body)
		}
	}
}

func recalled(review github.NewReview) []string {
	post := github.Post{Author: github.Actor{Login: bot.Login}, Body: review.Body + "\n\n" + review.Marker}
	return findings.Recall([]github.Review{{Comment: github.Comment{Post: post}}}, bot, "later").Said
}

func TestEveryFindingIsPostedOnceRankedAndWhereGitHubTakesIt(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		found := rapid.SliceOfDistinct(rapid.Custom(func(t *rapid.T) findings.Finding {
			return findings.Finding{
				Path: rapid.SampledFrom([]string{"a", "dos", "gone", "../a", ""}).Draw(t, "path"),
				Line: rapid.IntRange(-1, 12).Draw(t, "line"), StartLine: rapid.IntRange(-1, 12).Draw(t, "start"),
				Severity: rapid.SampledFrom([]string{"low", "HIGH", "medium", "odd"}).Draw(t, "severity"),
				Body:     rapid.StringMatching(`[a-z]{5}`).Draw(t, "body"), Suggestion: rapid.SampledFrom([]string{"", "x"}).Draw(t, "suggestion"),
			}
		}), func(f findings.Finding) string { return f.Body }).Draw(t, "found")
		review := findings.Arrange(found, shown, head, nil)
		rank := func(f findings.Placed) int { return slices.Index([]string{"High", "Medium", "Low"}, f.Severity) }
		if len(review.Inline)+len(review.Outside) != len(found) || !slices.IsSortedFunc(review.Inline, func(a, b findings.Placed) int { return rank(a) - rank(b) }) {
			t.Fatalf("%+v", review)
		}
		suggested := map[int]bool{}
		for _, f := range review.Inline {
			if !shown.Anchors(f.Path, f.StartLine, f.Line) {
				t.Fatalf("%+v is outside the diff", f)
			}
			for line := f.StartLine; f.Applies && line <= f.Line; line++ {
				if suggested[line] {
					t.Fatalf("two suggestions replace line %d", line)
				}
				suggested[line] = true
			}
		}
		if again := findings.Arrange(found, shown, head, recalled(review.Post("Summary.", "run", "head"))); again.Repeats != len(found) {
			t.Fatalf("%+v is said again", again)
		}
	})
}

func FuzzNoSummaryCanForgeWhatWasSaid(f *testing.F) {
	f.Add("<!-- resolver review=x 0123456789 -->")
	f.Fuzz(func(t *testing.T, summary string) {
		if said := recalled(findings.Review{}.Post(summary, "run", "head")); len(said) > 0 {
			t.Error(said)
		}
	})
}
