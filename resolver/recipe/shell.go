package recipe

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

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
	file, err := parseShell(command)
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

// Quote makes text one word of bash.
func Quote(text string) string {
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
	return "cd " + Quote(relative(dir)) + " && " + command
}

// relative keeps a path from being read as an option.
func relative(name string) string {
	if strings.HasPrefix(name, "-") {
		return "./" + name
	}
	return name
}
