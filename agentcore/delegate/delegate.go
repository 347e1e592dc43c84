// Package delegate is the tool with which an agent hands tasks to sub-agents.
package delegate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/prompts"
)

// Name is the tool's name.
const Name = "delegate"

// MaxTasks is the most sub-agents that run at once. None can delegate in turn.
const MaxTasks = 8

// DefaultMaxIterations bounds the model calls of one sub-agent.
const DefaultMaxIterations = 30

const maxAnswer = 16_000

// Report is how a sub-agent ended. A list of them is the tool's Observation.Data.
type Report struct {
	// ID names its log.
	ID    string `json:"id"`
	Agent string `json:"agent"`
	// Stopped says why it did not finish.
	Stopped string `json:"stopped,omitempty"`
	Answer  string `json:"-"`
	event.Totals
}

// Spawn runs one sub-agent to its end. An error fails the parent's run.
type Spawn func(ctx context.Context, agent Agent, task string) (Report, error)

type arguments struct {
	Tasks []task `json:"tasks"`
}

type task struct {
	Task  string `json:"task" jsonschema:"all that the sub-agent needs to know"`
	Agent string `json:"agent,omitempty" jsonschema:"its kind (default the first listed)"`
}

func (a arguments) Validate() error {
	hasEmpty := slices.ContainsFunc(a.Tasks, func(t task) bool { return strings.TrimSpace(t.Task) == "" })
	if len(a.Tasks) == 0 || len(a.Tasks) > MaxTasks || hasEmpty {
		return fmt.Errorf("give 1 to %d tasks, none of them empty", MaxTasks)
	}
	return nil
}

// New returns the tool. It offers the explorer and the custom agents, of which
// one named "explorer" replaces it.
func New(custom []Agent, spawn Spawn) tool.Tool {
	agents := []Agent{{Name: "explorer", Description: prompts.Render("delegate/explorer", nil), Cheap: true}}
	for _, agent := range custom {
		if strings.EqualFold(agent.Name, agents[0].Name) {
			agents[0] = agent
		} else {
			agents = append(agents, agent)
		}
	}
	description := prompts.Render("delegate/tool", map[string]any{"Max": MaxTasks, "Agents": agents})
	return tool.New(Name, description, func(ctx context.Context, a arguments) (tool.Observation, error) {
		chosen := make([]Agent, len(a.Tasks))
		for i, task := range a.Tasks {
			found := indexOf(agents, cmp.Or(task.Agent, agents[0].Name))
			if found < 0 {
				return tool.Errorf("There is no agent named %q.", task.Agent), nil
			}
			chosen[i] = agents[found]
		}
		return run(ctx, spawn, chosen, a.Tasks)
	})
}

func run(ctx context.Context, spawn Spawn, agents []Agent, tasks []task) (tool.Observation, error) {
	reports := make([]Report, len(tasks))
	group, ctx := errgroup.WithContext(ctx)
	for i, task := range tasks {
		group.Go(func() (err error) {
			reports[i], err = spawn(ctx, agents[i], task.Task)
			reports[i].Answer = text.Middle(reports[i].Answer, maxAnswer)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return tool.Observation{}, err
	}
	finished := slices.ContainsFunc(reports, func(report Report) bool { return report.Stopped == "" })
	return tool.Observation{Text: prompts.Render("delegate/reports", reports), IsError: !finished}.WithData(reports)
}
