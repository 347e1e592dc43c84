package delegate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/internal/document"
	"github.com/issueresolver/issue-resolver/internal/text"
)

const maxAgents, maxDescription = 100, 1024

var errTooMany = errors.New("it is left out, with all after it: at most 100 sub-agents are read")

// Agent is a kind of sub-agent.
type Agent struct {
	Name string `json:"name"`
	// Description tells the parent when to use it.
	Description  string `json:"description"`
	Instructions string `json:"instructions,omitempty"`
	// Tools is ReadOnlyTools if empty. It gets only those that the parent has.
	Tools []string `json:"tools,omitempty"`
	// Cheap gives its requests the purpose llm.PurposeDelegate, which a router
	// may send to a cheaper model.
	Cheap bool `json:"cheap,omitempty"`
	// MaxIterations is DefaultMaxIterations if zero.
	MaxIterations int `json:"max_iterations,omitempty"`
}

// ReadOnlyTools are those of the explorer. A parent that has bash can lend them
// without having them itself.
func ReadOnlyTools() []string { return []string{"read", "grep", "glob"} }

// Validate reports the first agent that cannot be used.
func Validate(agents []Agent) error {
	for i, agent := range agents {
		switch {
		case agent.Name == "" || agent.Description == "":
			return fmt.Errorf("the sub-agent %q needs both a name and a description", agent.Name)
		case agent.MaxIterations < 0:
			return fmt.Errorf("the sub-agent %q has a negative limit", agent.Name)
		case indexOf(agents[:i], agent.Name) >= 0:
			return fmt.Errorf("two sub-agents are named %q", agent.Name)
		}
	}
	return nil
}

func indexOf(agents []Agent, name string) int {
	return slices.IndexFunc(agents, func(agent Agent) bool { return strings.EqualFold(agent.Name, name) })
}

// Load reads a project's sub-agents. Each problem names a file that was left out or cut.
func Load(files fs.FS) ([]Agent, []error) {
	var agents []Agent
	var problems document.Problems
	for _, folder := range []string{".agents/agents", ".openhands/agents", ".claude/agents"} {
		entries, _ := fs.ReadDir(files, folder) // a missing folder holds no agent
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			if !strings.EqualFold(path.Ext(name), ".md") || document.Ignored(entry.Name()) {
				continue
			}
			if len(agents) == maxAgents {
				problems.Add(name, errTooMany)
				return agents, problems
			}
			content, err := document.Read(files, name)
			problems.Add(name, err)
			if content == "" {
				continue
			}
			agent, err := parse(name, content)
			if err == nil {
				err = Validate(append(agents, agent))
			}
			if err != nil {
				problems.Add(name, fmt.Errorf("it is left out: %w", err))
			} else {
				agents = append(agents, agent)
			}
		}
	}
	return agents, problems
}

func parse(name, content string) (Agent, error) {
	var front struct {
		Name, Description, Model string
		Tools                    document.List
		Disallowed               document.List `yaml:"disallowedTools"`
		MaxIterations            int           `yaml:"max_iteration_per_run"`
		MaxTurns                 int           `yaml:"maxTurns"`
	}
	body, err := document.Split(content, &front)
	if err != nil {
		return Agent{}, err
	}
	model := strings.ToLower(front.Model)
	agent := Agent{
		Name:          text.Line(cmp.Or(front.Name, strings.TrimSuffix(path.Base(name), path.Ext(name))), 100),
		Description:   text.Line(front.Description, maxDescription),
		Instructions:  body,
		Cheap:         model == "cheap" || strings.Contains(model, "haiku"),
		MaxIterations: cmp.Or(front.MaxIterations, front.MaxTurns),
	}
	if len(front.Tools)+len(front.Disallowed) == 0 {
		return agent, nil
	}
	agent.Tools = allowed(front.Tools, front.Disallowed)
	if len(agent.Tools) == 0 {
		return Agent{}, errors.New("all of its tools are disallowed")
	}
	return agent, nil
}

// allowed takes a tool away whole, even if only a use of it, such as
// Bash(rm *), is disallowed.
func allowed(listed, disallowed []string) []string {
	if len(listed) == 0 {
		listed = ReadOnlyTools()
	}
	var denied []string
	for _, use := range disallowed {
		name, _, _ := strings.Cut(use, "(")
		denied = append(denied, ownNames([]string{name})...)
	}
	return slices.DeleteFunc(ownNames(listed), func(name string) bool { return slices.Contains(denied, name) })
}

// ownNames translates what OpenHands and Claude Code call their tools.
func ownNames(names []string) (own []string) {
	for _, name := range names {
		switch strings.ToLower(name) {
		case "terminal":
			own = append(own, "bash")
		case "file_editor":
			own = append(own, "read", "edit", "write")
		case "multiedit":
			own = append(own, "edit")
		case "browser_tool_set":
			own = append(own, "browser")
		default:
			own = append(own, strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(name, "mcp__"), "__", "_")))
		}
	}
	return own
}
