// Package tasks is the tool with which a model keeps a checklist. It holds no
// state: the checklist is the Data of the last call in the event log.
package tasks

import (
	"context"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
)

// Name is the tool's name.
const Name = "tasks"

const maxTasks, maxTitle = 100, 500

// Status says how far a task is.
type Status string

// The statuses.
const (
	Todo  Status = "todo"
	Doing Status = "doing"
	Done  Status = "done"
)

// Task is one line of a checklist. Its title is the model's own text.
type Task struct {
	Title  string `json:"title"`
	Status Status `json:"status" enum:"todo,doing,done"`
}

// Checklist is the tool's arguments and its Observation.Data.
type Checklist struct {
	Tasks []Task `json:"tasks"`
}

// Validate checks the limits.
func (c Checklist) Validate() error {
	if len(c.Tasks) > maxTasks {
		return fmt.Errorf("there are %d tasks; the limit is %d", len(c.Tasks), maxTasks)
	}
	for i, task := range c.Tasks {
		if strings.TrimSpace(task.Title) == "" || len(task.Title) > maxTitle {
			return fmt.Errorf("tasks[%d].title must have 1 to %d bytes", i, maxTitle)
		}
	}
	return nil
}

// New returns the tool.
func New(tool.Env) tool.Tool {
	return tool.New(Name, "Set the whole checklist of a long task. People follow your progress by it.",
		func(_ context.Context, c Checklist) (tool.Observation, error) {
			done := 0
			for _, task := range c.Tasks {
				if task.Status == Done {
					done++
				}
			}
			return tool.Observation{Text: fmt.Sprintf("%d of %d done.", done, len(c.Tasks))}.WithData(c)
		})
}
