package resolver

import (
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/briefing/repomap"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

// overview is the map of the agent's files that precedes its first message.
func (r *run) overview() string {
	files, err := r.git.FS(r.task.Start)
	if err != nil {
		return "" // the model can look for itself
	}
	said := []string{r.Trigger.Instruction, r.issue.Title, markdown.Visible(r.issue.Body)}
	for _, comment := range r.issue.Comments {
		said = append(said, markdown.Visible(comment.Body))
	}
	overview := repomap.Of(files, strings.Join(said, "\n"))
	// Quoted code may take an eighth of the context, at four bytes a token.
	room := r.Model.Info().ContextWindow / 2
	overview.Excerpts = slices.DeleteFunc(overview.Excerpts, func(excerpt repomap.Excerpt) bool {
		if len(excerpt.Text) > room {
			return true
		}
		room -= len(excerpt.Text)
		return false
	})
	return prompts.Render("task/map", overview)
}
