package resolver

import (
	"context"
	"errors"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/prompts"
)

// fixFinish is the model's last word on a change. The arguments of every job's
// finish tool decode into it.
type fixFinish struct {
	Summary     string `json:"summary"`
	Title       string `json:"title,omitempty"`
	TestCommand string `json:"test_command,omitempty"`
	Question    string `json:"question,omitempty"`
}

func (f fixFinish) Validate() error {
	if strings.TrimSpace(f.Summary+f.Question) == "" {
		return errors.New("summary is empty")
	}
	return nil
}

func (f fixFinish) command() string { return f.TestCommand }

// newFinishTool makes a finish tool whose arguments are its result. The policy
// sees the test command, which the bot will run. If accept is set, its error
// sends the model back to work.
func newFinishTool[A interface{ command() string }](accept func(context.Context, A) error) tool.Tool {
	return tool.New("finish", prompts.Render("task/finish-tool", nil),
		func(ctx context.Context, arguments A) (tool.Observation, error) {
			if accept != nil {
				if err := accept(ctx, arguments); err != nil {
					return tool.Failure(ctx, err)
				}
			}
			return tool.Observation{Text: "Received.", Finished: true}.WithData(arguments)
		},
		tool.WithAction(func(arguments A) security.Action { return security.Action{Command: arguments.command()} }))
}
