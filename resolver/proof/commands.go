package proof

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Commands are the bash commands that prepare and check a repository. They
// start at its root and expect the environment that Script gives.
type Commands struct {
	// Setup installs dependencies. It may be empty.
	Setup string `json:"setup,omitempty"`
	// Check runs the tests. Where it has the form "(a) && (b)", Prove runs and
	// judges every part by itself.
	Check string `json:"check,omitempty"`
	// Path lists folders, relative to HOME, that go first on PATH.
	Path []string `json:"path,omitempty"`
	// Folders maps variables to the folders, relative to HOME, that they name.
	Folders map[string]string `json:"folders,omitempty"`
}

// Script returns command behind lines that export Path and Folders.
func (c Commands) Script(command string) string {
	inHome := func(folder string) string { return `"$HOME"/` + quote(folder) }
	var script strings.Builder
	if len(c.Path) > 0 {
		script.WriteString("export PATH=")
		for _, folder := range c.Path {
			script.WriteString(inHome(folder) + ":")
		}
		script.WriteString("\"$PATH\"\n")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Folders)) {
		script.WriteString("export " + name + "=" + inHome(c.Folders[name]) + "\n")
	}
	return script.String() + command
}

// Covers reports whether c's set-up does all that other's does, so that a state
// frozen after the first is not stale for the second.
func (c Commands) Covers(other Commands) bool {
	done := parts(c.Setup)
	for _, part := range parts(other.Setup) {
		if !slices.Contains(done, part) {
			return false
		}
	}
	return true
}

// join makes one command of independent ones; parts undoes it.
func join(commands []string) string {
	if len(commands) < 2 {
		return strings.Join(commands, "")
	}
	return "(" + strings.Join(commands, ") && (") + ")"
}

// parts splits "(a) && (b)" into a and b, and leaves any other command whole.
func parts(command string) []string {
	if strings.TrimSpace(command) == "" {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err == nil && len(file.Stmts) == 1 {
		if found := subshells(command, file.Stmts[0]); len(found) > 1 {
			return found
		}
	}
	return []string{command}
}

func subshells(source string, statement *syntax.Stmt) []string {
	if statement.Negated || statement.Background || len(statement.Redirs) > 0 {
		return nil
	}
	switch node := statement.Cmd.(type) {
	case *syntax.Subshell:
		return []string{source[node.Lparen.Offset()+1 : node.Rparen.Offset()]}
	case *syntax.BinaryCmd:
		left, right := subshells(source, node.X), subshells(source, node.Y)
		if node.Op == syntax.AndStmt && left != nil && right != nil {
			return append(left, right...)
		}
	}
	return nil
}

// quote makes text one word of bash.
func quote(text string) string {
	quoted, err := syntax.Quote(text, syntax.LangBash)
	if err != nil { // only for a NUL, which no word can hold
		return "''"
	}
	return quoted
}

// inFolder makes command run in dir.
func inFolder(dir, command string) string {
	if dir == "." || command == "" {
		return command
	}
	return "cd " + quote(relative(dir)) + " && " + command
}

// relative keeps a path from being read as an option.
func relative(name string) string {
	if strings.HasPrefix(name, "-") {
		return "./" + name
	}
	return name
}
