package hook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
)

const maxText = 10_000

// outcome is what one run of a hook said.
type outcome struct {
	// objection is why the hook refuses, or how it failed.
	objection string
	failed    bool
	context   string
}

func failure(format string, values ...any) outcome {
	return outcome{objection: text.Middle(strings.TrimSpace(fmt.Sprintf(format, values...)), maxText), failed: true}
}

// answer is the JSON that a hook may print.
type answer struct {
	Decision, Reason, StopReason, AdditionalContext string
	Continue                                        *bool
	HookSpecificOutput                              struct {
		PermissionDecision, PermissionDecisionReason, AdditionalContext string
	}
}

func (a answer) objects() bool {
	stops := a.Continue != nil && !*a.Continue
	return stops || refuses(a.Decision) || refuses(a.HookSpecificOutput.PermissionDecision)
}

// judge reads the exit code and the output of a hook that ran to its end.
func judge(event Event, code int, stdout, stderr string) outcome {
	stdout, stderr = strings.TrimSpace(stdout), strings.TrimSpace(stderr)
	if code != 0 && code != 2 {
		return failure("it failed with exit code %d\n%s\n%s", code, stdout, stderr)
	}
	var said answer
	// A hook's answer may follow the output of the programs that it ran.
	object := stdout[strings.LastIndex(stdout, "\n{")+1:]
	if strings.HasPrefix(object, "{") && json.NewDecoder(strings.NewReader(object)).Decode(&said) == nil {
		stdout = ""
	} else if strings.Contains(stdout, `"decision"`) || strings.Contains(stdout, `"permissionDecision"`) {
		return failure("its decision is not valid JSON\n%s", stdout)
	}
	specific := said.HookSpecificOutput
	result := outcome{context: cmp.Or(said.AdditionalContext, specific.AdditionalContext)}
	if code == 2 || said.objects() {
		reason := cmp.Or(said.Reason, specific.PermissionDecisionReason, said.StopReason)
		result.objection = cmp.Or(reason, strings.TrimSpace(stdout+"\n"+stderr), "it gave no reason")
	} else if event == SessionStart || event == UserPromptSubmit {
		result.context = cmp.Or(result.context, stdout)
	}
	result.objection = text.Middle(result.objection, maxText)
	result.context = text.Middle(result.context, maxText)
	return result
}

// refuses takes any decision but a yes for a no. There is nobody to ask.
func refuses(decision string) bool {
	return decision != "" && !strings.EqualFold(decision, "allow") && !strings.EqualFold(decision, "approve")
}
