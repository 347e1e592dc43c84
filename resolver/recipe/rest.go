package recipe

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// GoesOnAfter reports whether a command, or a script or task that it starts,
// has something that a failing test runner would keep from running.
func GoesOnAfter(fsys fs.FS, command string) bool {
	c := newClassifier(newTree(fsys), ".")
	if words := strings.Fields(command); len(words) > 1 && words[0] == "cd" {
		c.dir = strings.Trim(words[1], `"'`)
	}
	if slices.ContainsFunc(append(nodeScripts(c.tree, c.dir, command), command), isChain) || c.checksAfterTests(command) {
		return true
	}
	// Judging the command has read every task that it starts.
	return slices.ContainsFunc(slices.Collect(maps.Keys(c.tasks)), func(task [3]string) bool {
		c.dir = task[0]
		return c.checksAfterTests(task[2])
	})
}

// isChain reports whether something that may be a runner stands ahead of &&.
func isChain(script string) bool {
	links := strings.Split(script, "&&")
	return slices.ContainsFunc(links[:len(links)-1], func(link string) bool {
		program, _, _ := strings.Cut(strings.TrimSpace(link), " ")
		return !strings.HasSuffix(link, " pretest ") && !oneOf(program, "cd export source . mkdir rm cp touch")
	})
}

// checksAfterTests reports whether a script runs tests, and then more tests or a gate.
func (c classifier) checksAfterTests(script string) bool {
	file, err := parseShell(script)
	if err != nil {
		return false
	}
	var roles []role
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			roles = append(roles, c.rolesOf(callWords(call))...)
		}
	}
	tests := slices.Index(roles, roleTest)
	return tests >= 0 && slices.ContainsFunc(roles[tests+1:], func(r role) bool { return r == roleTest || r == roleGate })
}

// rolesOf has a role for each target of Make or just, and one for any other call.
func (c classifier) rolesOf(words []string) []role {
	if len(words) < 3 || !oneOf(words[0], "make just") || strings.HasPrefix(words[1], "-") {
		return []role{c.command(words).role}
	}
	var roles []role
	for _, target := range words[1:] {
		roles = append(roles, c.command([]string{words[0], target}).role)
	}
	return roles
}
