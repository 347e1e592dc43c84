package attempt

import (
	"context"
	"errors"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/prompts"
)

// Finish is the model's last word on a change. The arguments of every job's
// finish tool decode into it.
type Finish struct {
	Summary     string `json:"summary" jsonschema:"what changed and why, or the answer"`
	Title       string `json:"title,omitempty" jsonschema:"one imperative line"`
	TestCommand string `json:"test_command,omitempty" jsonschema:"runs your new test; fails without your change"`
	Question    string `json:"question,omitempty" jsonschema:"only if you cannot go on; change nothing"`
}

// Validate refuses a finish that says nothing.
func (f Finish) Validate() error {
	if strings.TrimSpace(f.Summary+f.Question) == "" {
		return errors.New("summary is empty")
	}
	return nil
}

// Command implements Arguments.
func (f Finish) Command() string { return f.TestCommand }

// Arguments are those of a finish tool.
type Arguments interface {
	// Command is what the bot will run for the model, which the policy must see.
	Command() string
}

// ReadFiles returns the agent's files as they are now.
type ReadFiles func(context.Context) (Files, error)

// FinishTool makes the tool with which the model ends its work.
type FinishTool func(ReadFiles) tool.Tool

// NewFinishTool returns a tool whose arguments are its result. If accept is set,
// its error sends the model back to work.
func NewFinishTool[A Arguments](accept func(context.Context, A, ReadFiles) error) FinishTool {
	return func(files ReadFiles) tool.Tool {
		finish := func(ctx context.Context, arguments A) (tool.Observation, error) {
			if accept != nil {
				if err := accept(ctx, arguments, files); err != nil {
					return tool.Failure(ctx, err)
				}
			}
			return tool.Observation{Text: "Received.", Finished: true}.WithData(arguments)
		}
		action := func(arguments A) security.Action { return security.Action{Command: arguments.Command()} }
		return tool.New("finish", prompts.Render("task/finish-tool", nil), finish, tool.WithAction(action))
	}
}
