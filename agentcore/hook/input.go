package hook

import (
	"encoding/json"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/intercept"
)

// input is what a hook reads: OpenHands' fields, and Claude Code's where those differ.
type input struct {
	EventType     Event  `json:"event_type"`
	HookEventName Event  `json:"hook_event_name"`
	SessionID     string `json:"session_id"`
	WorkingDir    string `json:"working_dir"`
	CWD           string `json:"cwd"`

	ToolName     string         `json:"tool_name,omitempty"`
	ToolInput    map[string]any `json:"tool_input,omitempty"`
	ToolResponse map[string]any `json:"tool_response,omitempty"`

	Message        string `json:"message,omitempty"`
	Prompt         string `json:"prompt,omitempty"`
	StopHookActive bool   `json:"stop_hook_active"`
}

// newInput gives the tool the name by which the hook's matcher knows it.
func newInput(event Event, session, toolName string, moment intercept.Moment) input {
	root := moment.Workspace.Root()
	in := input{
		EventType: event, HookEventName: event, SessionID: session, WorkingDir: root, CWD: root,
		ToolName: toolName, Message: moment.Text, StopHookActive: moment.Retries > 0,
	}
	if event == UserPromptSubmit {
		in.Prompt = moment.Text
	}
	if toolName == "" {
		return in
	}
	in.ToolInput = toolInput(moment)
	if event == PostToolUse {
		in.ToolResponse = map[string]any{"content": moment.Observation.Text, "is_error": moment.Observation.IsError}
	}
	return in
}

func (in input) env() []string {
	return []string{
		"OPENHANDS_PROJECT_DIR=" + in.WorkingDir,
		"CLAUDE_PROJECT_DIR=" + in.WorkingDir,
		"OPENHANDS_SESSION_ID=" + in.SessionID,
		"OPENHANDS_EVENT_TYPE=" + string(in.EventType),
		"OPENHANDS_TOOL_NAME=" + in.ToolName,
	}
}

// encode leaves < > and & as they are, for hooks that search the text.
func (in input) encode() string {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(in) // strings and decoded JSON always encode
	return line.String()
}
