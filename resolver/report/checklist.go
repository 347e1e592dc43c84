package report

import (
	"encoding/json"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tasks"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

const maxTasks = 30

// applyTasks keeps the checklist that the model set last.
func (r *Run) applyTasks(observation event.Observation) {
	var checklist tasks.Checklist
	if observation.Tool == tasks.Name && json.Unmarshal(observation.Data, &checklist) == nil {
		r.Tasks = checklist.Tasks
	}
}

func (r *Run) checklist() string {
	var lines []string
	for _, task := range r.Tasks {
		box, title := "[ ] ", markdown.Inline(text.Line(task.Title, maxTitle))
		if task.Status == tasks.Done {
			box = "[x] "
		} else if task.Status == tasks.Doing && r.Outcome == nil {
			title += " ⏳"
		}
		lines = append(lines, box+title)
	}
	return bullets(text.Abridge(lines, maxTasks))
}
