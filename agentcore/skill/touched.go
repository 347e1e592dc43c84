package skill

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

const maxPaths, maxCommand = 200, 100_000

// touched returns the paths below root that an action may name, from root.
func touched(root string, action security.Action) []string {
	named := slices.Concat(action.Reads, action.Writes)
	if action.Command != "" && len(action.Command) <= maxCommand {
		named = append(named, arguments(cmp.Or(action.Dir, root), action.Command)...)
	}
	var paths []string
	for _, name := range named {
		inside, ok := strings.CutPrefix(workspace.Abs(root, name), strings.TrimSuffix(root, "/")+"/")
		if ok && inside != "" && len(paths) < maxPaths && !slices.Contains(paths, inside) {
			paths = append(paths, inside)
		}
	}
	return paths
}

// arguments takes each word of a command for a path, and follows cd. A word
// that is no path matches nothing.
func arguments(dir, command string) []string {
	paths := []string{dir}
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return paths
	}
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			if node.Hdoc == nil {
				paths = append(paths, workspace.Abs(dir, literal(node.Word.Parts)))
			}
		case *syntax.CallExpr:
			for i, word := range node.Args {
				if name := literal(word.Parts); i > 0 || strings.Contains(name, "/") {
					paths = append(paths, workspace.Abs(dir, name))
				}
			}
			if len(node.Args) > 1 && path.Base(node.Args[0].Lit()) == "cd" {
				dir = paths[len(paths)-1]
			}
		}
		return true
	})
	return paths
}

// literal returns a word without its quotes, and with * for each expansion.
func literal(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(literal(part.Parts))
		default:
			word.WriteString("*")
		}
	}
	return word.String()
}
