// Package builtin is the index of the tools that ship with agentcore, and
// holds the two that every agent has: bash and finish.
package builtin

import (
	"context"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/browser"
	"github.com/issueresolver/issue-resolver/agentcore/tool/files"
	"github.com/issueresolver/issue-resolver/agentcore/tool/mcp"
	"github.com/issueresolver/issue-resolver/agentcore/tool/process"
	"github.com/issueresolver/issue-resolver/agentcore/tool/search"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tasks"
)

// Factories returns a new map of the built-in factories, by the name that a
// tool.Spec gives. A factory does nothing until a Spec names it.
func Factories() map[string]tool.Factory {
	return map[string]tool.Factory{
		"bash":   tool.Single(Bash),
		"read":   tool.Single(files.Read),
		"write":  tool.Single(files.Write),
		"edit":   tool.Single(files.Edit),
		"finish": tool.Single(Finish),

		"tasks":       tool.Single(tasks.New),
		"process":     tool.Single(process.New),
		"grep":        tool.Single(search.Grep),
		"glob":        tool.Single(search.Glob),
		"apply_patch": tool.Single(files.ApplyPatch),
		"browser":     browser.Factory,
		"mcp":         mcp.Factory,
	}
}

// FinishData is the arguments of finish, and its Observation.Data.
type FinishData struct {
	Summary string `json:"summary" jsonschema:"what you did, and what is left undone"`
}

// Finish returns the tool that ends a run. Its observation's text is the summary.
func Finish(tool.Env) tool.Tool {
	return tool.New("finish", "End the task.", func(_ context.Context, a FinishData) (tool.Observation, error) {
		return tool.Observation{Text: a.Summary, Finished: true}.WithData(a)
	})
}
