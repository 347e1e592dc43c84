package hook

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/tool/files"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// names returns all the names of a call's tool. OpenHands' come first, since a
// script that was written for it may test them itself.
func names(moment intercept.Moment) []string {
	switch tool := moment.Call.Name; {
	case tool == "finish" && moment.Action.Command != "":
		return []string{tool, "terminal", "execute_bash", "bash"}
	case moment.Action.Command != "":
		return []string{"terminal", "execute_bash", tool, "bash"}
	case tool == "read" || tool == "write" || tool == "edit":
		return []string{"file_editor", "str_replace_editor", tool}
	case tool == "apply_patch":
		return []string{tool, "file_editor", "str_replace_editor", "edit", "write"}
	case tool == "tasks":
		return []string{"task_tracker", tool}
	case tool == "delegate":
		return []string{tool, "task"}
	default:
		return []string{tool}
	}
}

// toolName is the name by which a matcher knows a tool, spelled as the matcher spells it.
func toolName(matcher *regexp.Regexp, moment intercept.Moment) string {
	known := names(moment)
	i := slices.IndexFunc(known, matcher.MatchString)
	if i < 0 {
		return ""
	}
	if capitalised := strings.ToUpper(known[i][:1]) + known[i][1:]; strings.Contains(matcher.String(), capitalised) {
		return capitalised
	}
	return known[i]
}

// toolInput returns a call's arguments, also under the names that other agents
// give them. The command and the paths are those that the tool will use.
func toolInput(moment intercept.Moment) map[string]any {
	var given map[string]any
	_ = json.Unmarshal([]byte(moment.Call.Arguments), &given) // what matters most comes from the Action
	arguments := map[string]any{}
	maps.Copy(arguments, given)
	if paths := slices.Concat(moment.Action.Writes, moment.Action.Reads); len(paths) > 0 {
		first := workspace.Abs(moment.Workspace.Root(), paths[0])
		arguments["path"], arguments["file_path"], arguments["paths"] = first, first, paths
	}
	switch moment.Call.Name {
	case "read":
		arguments["command"] = "view"
	case "write":
		arguments["command"], arguments["file_text"] = "create", given["content"]
	case "edit":
		edits, _ := files.Replacements(moment.Call.Arguments) // a call that is not valid reaches no hook
		var before, after []string
		for _, edit := range edits {
			before, after = append(before, edit.Old), append(after, edit.New)
		}
		arguments["command"] = "str_replace"
		arguments["old_str"], arguments["new_str"] = strings.Join(before, "\n"), strings.Join(after, "\n")
		arguments["old_string"], arguments["new_string"] = arguments["old_str"], arguments["new_str"]
	}
	if moment.Action.Command != "" {
		arguments["command"] = moment.Action.Command
	}
	return arguments
}
