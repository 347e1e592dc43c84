package briefing_test

import (
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/github"
)

func TestATitleIsNotMarkdown(t *testing.T) {
	for title, want := range map[string]string{
		`<input type="date"> is empty`:   `<input type="date"> is empty`,
		"<!-- in a template breaks it":   "<!-- in a template breaks it",
		"[parser]: crash":                "[parser]: crash",
		"Crash\u200B\U000E0041 on start": "Crash on start",
	} {
		var facts briefing.Facts
		if facts.SetIssues(github.Issue{Title: title}, nil, 100_000); facts.Issue.Title != want {
			t.Errorf("%q became %q", title, facts.Issue.Title)
		}
	}
}
