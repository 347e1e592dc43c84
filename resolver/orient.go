package resolver

import (
	"strings"

	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/briefing/repomap"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

// Below this context size, quoted code would crowd out the work.
const smallestContextForExcerpts = 16_000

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
	if r.Model.Info().ContextWindow < smallestContextForExcerpts {
		overview.Excerpts = nil
	}
	return prompts.Render("task/map", overview)
}
