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

// Load reads a project's hooks, if it has any. A file that cannot be followed
// in full is an error, since the part left out might be a guard.
func Load(files fs.FS) (spec Spec, err error) {
	if info, err := fs.Stat(files, Folder); err != nil || !info.IsDir() {
		return Spec{}, nil
	}
	content, err := document.Read(files, File)
	if errors.Is(err, document.ErrCut) {
		err = fmt.Errorf("it is larger than %d bytes: move commands into scripts", document.MaxSize)
	} else if err == nil && content != "" {
		spec, err = parse([]byte(content))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Spec{}, fmt.Errorf("%s: %w", File, err)
	}
	return spec, nil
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
			more.Hooks, err = parseEvent(key, value)
		}
		if err != nil {
			return Spec{}, fmt.Errorf("%s: %w", key, err)
		}
		spec.Hooks = append(spec.Hooks, more.Hooks...)
	}
	return spec, nil
}

func parseEvent(key string, data []byte) (hooks []Hook, err error) {
	var groups []group
	if json.Unmarshal(data, &groups) != nil || slices.ContainsFunc(groups, func(g group) bool { return g.Hooks == nil }) {
		return nil, errors.New(`expected a list such as [{"matcher": "*", "hooks": [{"command": "...", "timeout": 60}]}]`)
	}
	event := Event(key)
	for known := range points() {
		if strings.EqualFold(string(known), strings.ReplaceAll(key, "_", "")) {
			event = known
		}
	}
	for _, group := range groups {
		for _, entry := range group.Hooks {
			if entry.Type != "" && entry.Type != "command" {
				return nil, fmt.Errorf("a hook of type %q cannot be run: use a command", entry.Type)
			}
			hook := Hook{Event: event, Matcher: group.Matcher, Command: entry.Command, Timeout: entry.Timeout, Async: entry.Async}
			if err := hook.validate(); err != nil {
				return nil, err
			}
			hooks = append(hooks, hook)
		}
	}
	return hooks, nil
}
