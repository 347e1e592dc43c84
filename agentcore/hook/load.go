package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/internal/document"
)

// Where a project keeps its hooks.
const (
	Folder = ".openhands"
	File   = Folder + "/hooks.json"
)

// claudeSettings may hold hooks too. They are written for a person's own machine.
const claudeSettings = ".claude/settings.json"

// Load reads a project's hooks, if it has any. A hook that cannot be run is
// named in LeftOut. If it might be a guard, that is an error instead.
func Load(files fs.FS) (Spec, error) {
	spec, err := loadFile(files)
	if err != nil {
		return Spec{}, fmt.Errorf("%s: %w", File, err)
	}
	if hasClaudeHooks(files) {
		spec.LeftOut = append(spec.LeftOut, "the hooks in "+claudeSettings+": only those in "+File+" are run")
	}
	return spec, nil
}

func loadFile(files fs.FS) (Spec, error) {
	if info, err := fs.Stat(files, Folder); err != nil || !info.IsDir() {
		return Spec{}, nil
	}
	content, err := document.Read(files, File)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Spec{}, nil
	case errors.Is(err, document.ErrCut):
		return Spec{}, fmt.Errorf("it is larger than %d bytes: move commands into scripts", document.MaxSize)
	case err != nil || content == "":
		return Spec{}, err
	}
	return parse([]byte(content))
}

// hasClaudeHooks is false once a project has a File, which then says what is to run here.
func hasClaudeHooks(files fs.FS) bool {
	if _, err := fs.Stat(files, File); err == nil {
		return false
	}
	content, _ := document.Read(files, claudeSettings) // a file that cannot be read shows no hooks
	var settings struct{ Hooks map[string]json.RawMessage }
	return json.Unmarshal([]byte(content), &settings) == nil && len(settings.Hooks) > 0
}

type group struct {
	Matcher string
	Hooks   []struct {
		Type, Command string
		Timeout       float64
		Async         bool
	}
}

func parse(data []byte) (Spec, error) {
	if err := json.Unmarshal(data, &struct{}{}); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return Spec{}, fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
		}
		return Spec{}, errors.New(`expected an object such as {"pre_tool_use": [...]}`)
	}
	var spec Spec
	// Key by key, since a map would drop the first hooks of an event that is listed twice.
	decoder := json.NewDecoder(bytes.NewReader(data))
	for _, _ = decoder.Token(); decoder.More(); { // the text is a valid object
		token, _ := decoder.Token()
		key, _ := token.(string)
		var value json.RawMessage
		var more Spec
		err := decoder.Decode(&value)
		switch key {
		case "$schema", "description", "version":
		case "hooks":
			more, err = parse(value)
		default:
			more, err = parseEvent(key, value)
		}
		if err != nil {
			return Spec{}, fmt.Errorf("%s: %w", key, err)
		}
		spec.Hooks = append(spec.Hooks, more.Hooks...)
		spec.LeftOut = append(spec.LeftOut, more.LeftOut...)
	}
	return spec, nil
}

func parseEvent(key string, data []byte) (Spec, error) {
	event, guards := eventNamed(key)
	var spec Spec
	leaveOut := func(why error) {
		spec.LeftOut = append(spec.LeftOut, fmt.Sprintf("a %s hook in %s: %v", event, File, why))
	}
	groups, err := parseGroups(data)
	if err != nil && guards {
		return Spec{}, err
	}
	if err != nil {
		leaveOut(err)
	}
	for _, group := range groups {
		for _, entry := range group.Hooks {
			hook := Hook{
				Event: event, Matcher: group.Matcher,
				Command: entry.Command, Timeout: entry.Timeout, Async: entry.Async,
			}
			err := hook.validate()
			if entry.Type != "" && entry.Type != "command" {
				err = fmt.Errorf("a hook of type %q cannot be run: use a command", entry.Type)
			}
			switch {
			case err == nil:
				spec.Hooks = append(spec.Hooks, hook)
			case guards && !hook.Async:
				return Spec{}, err
			default:
				leaveOut(err)
			}
		}
	}
	return spec, nil
}

func parseGroups(data []byte) ([]group, error) {
	var groups []group
	err := json.Unmarshal(data, &groups)
	if err != nil || slices.ContainsFunc(groups, func(g group) bool { return g.Hooks == nil }) {
		const example = `[{"matcher": "*", "hooks": [{"command": "...", "timeout": 60}]}]`
		return nil, errors.New("expected a list such as " + example)
	}
	return groups, nil
}

// eventNamed reads a key of File, and says whether its hooks might be guards.
// An unknown key might be a misspelling of an event that blocks.
func eventNamed(key string) (event Event, guards bool) {
	matches := func(known Event) bool { return strings.EqualFold(string(known), strings.ReplaceAll(key, "_", "")) }
	for known, point := range points() {
		if matches(known) {
			return known, point.CanBlock()
		}
	}
	// These events of Claude Code come after the fact, or stop nothing that the agent does.
	watching := []Event{"Notification", "PreCompact", "PostCompact", "PostToolUseFailure", "SubagentStart", "Setup"}
	return Event(key), !slices.ContainsFunc(watching, matches)
}
