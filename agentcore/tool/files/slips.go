package files

// Models often call these tools with the arguments of those that they were
// trained on. The Repair methods here accept them.

func (readArguments) Repair(arguments map[string]any) { rename(arguments, "path", "file_path") }

func (writeArguments) Repair(arguments map[string]any) { rename(arguments, "path", "file_path") }

func (editArguments) Repair(arguments map[string]any) {
	rename(arguments, "path", "file_path")
	if arguments["edits"] == nil {
		if only := cutEdit(arguments); len(only) > 0 {
			arguments["edits"] = []any{only}
		}
	}
	edits, _ := arguments["edits"].([]any)
	for _, each := range edits {
		if edit, ok := each.(map[string]any); ok {
			renameSides(edit)
		}
	}
	// Beside a list of several edits, it is not clear which of them a true is for.
	if all, ok := arguments["replace_all"].(bool); ok && !all {
		delete(arguments, "replace_all")
	} else if ok && len(edits) == 1 {
		if edit, ok := edits[0].(map[string]any); ok && edit["replace_all"] == nil {
			edit["replace_all"] = true
			delete(arguments, "replace_all")
		}
	}
}

// cutEdit takes out the parts of one edit that stand beside the path.
func cutEdit(arguments map[string]any) map[string]any {
	renameSides(arguments)
	edit := map[string]any{}
	for _, name := range []string{"old", "new", "replace_all"} {
		if value, ok := arguments[name]; ok {
			edit[name] = value
			delete(arguments, name)
		}
	}
	return edit
}

func renameSides(edit map[string]any) {
	rename(edit, "old", "old_string", "old_str")
	rename(edit, "new", "new_string", "new_str")
}

// rename leaves an alias that contradicts the name, so that the call is refused.
func rename(arguments map[string]any, name string, aliases ...string) {
	for _, alias := range aliases {
		value, ok := arguments[alias].(string)
		if ok && (arguments[name] == nil || arguments[name] == value) {
			arguments[name] = value
			delete(arguments, alias)
		}
	}
}
