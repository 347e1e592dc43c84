package briefing

import (
	"io/fs"
	"regexp"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/briefing/repomap"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

// permalinkLines finds line numbers that are those of another commit, and so say nothing of the agent's files.
var permalinkLines = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(/blob/[0-9a-f]{7,64}/[^\s#]+)#L\d+`)
})

// Overview is the map of the agent's files, with the code that a request points at.
func Overview(files fs.FS, instruction string, issue github.Issue, contextTokens int) string {
	said := []string{instruction, issue.Title, markdown.Visible(issue.Body)}
	for _, comment := range issue.Comments {
		said = append(said, markdown.Visible(comment.Body))
	}
	overview := repomap.Of(files, permalinkLines().ReplaceAllString(strings.Join(said, "\n"), "$1"))
	// Quoted code may take an eighth of the context, at four bytes a token.
	room := contextTokens / 2
	var fitting []repomap.Excerpt
	for _, excerpt := range overview.Excerpts {
		if len(excerpt.Text) <= room {
			fitting = append(fitting, excerpt)
			room -= len(excerpt.Text)
		}
	}
	overview.Excerpts = fitting
	return prompts.Render("task/map", overview)
}

// Previous shows the conversation of a pull request for the same issue that has ended.
func Previous(conversation github.Issue, merged bool, contextTokens int) string {
	fitted := Fit(conversation, min(maxIssueBytes, contextTokens)/3)
	return prompts.Render("task/previous", map[string]any{"Pull": fitted, "Merged": merged})
}
