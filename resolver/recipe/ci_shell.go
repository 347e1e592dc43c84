package recipe

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func parseShell(source string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(source), "")
}

func printShell(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, node) // a Builder takes every write
	return strings.TrimSpace(text.String())
}

// callWords returns the words of a call, without their quotes.
func callWords(call *syntax.CallExpr) []string {
	var words []string
	for _, word := range call.Args {
		words = append(words, strings.NewReplacer(`"`, "", "'", "").Replace(printShell(word)))
	}
	return words
}

func isPlain(node *syntax.Stmt) bool {
	if node.Background || node.Negated || strings.Contains(printShell(node), "<<") {
		return false
	}
	switch command := node.Cmd.(type) {
	case *syntax.CallExpr:
		return !oneOf(first(callWords(command)), "set exit trap")
	case *syntax.DeclClause:
		return true
	case *syntax.BinaryCmd:
		return command.Op == syntax.Pipe && isPlain(command.X) && isPlain(command.Y)
	}
	return false
}

// writesFile reports whether a statement's output goes to a file that is not the runner's.
func writesFile(node *syntax.Stmt) bool {
	return slices.ContainsFunc(node.Redirs, func(redirect *syntax.Redirect) bool {
		target := printShell(redirect.Word)
		writes := redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut
		return writes && !strings.Contains(target, "GITHUB_") && !strings.HasPrefix(target, "/dev/")
	})
}

// exportInPlace turns each echo into $GITHUB_ENV or $GITHUB_PATH into an export, and reports whether there was one.
func exportInPlace(root *syntax.Stmt) bool {
	found := false
	for node := range syntax.Preorder(root) {
		statement, _ := node.(*syntax.Stmt)
		if statement == nil || len(statement.Redirs) != 1 {
			continue
		}
		call, _ := statement.Cmd.(*syntax.CallExpr)
		if call == nil || len(call.Args) != 2 || call.Args[0].Lit() != "echo" {
			continue
		}
		value, export := printShell(call.Args[1]), ""
		name, _, _ := strings.Cut(callWords(call)[1], "=")
		switch strings.Trim(printShell(statement.Redirs[0].Word), `"${}`) {
		case "GITHUB_ENV":
			if syntax.ValidName(name) {
				export = "export " + value
			}
		case "GITHUB_PATH":
			export = "export PATH=" + value + `:"$PATH"`
		}
		if file, err := parseShell(export); err == nil && len(file.Stmts) == 1 {
			statement.Cmd, statement.Redirs = file.Stmts[0].Cmd, nil
			found = true
		}
	}
	return found
}

// adapt changes a call so that Python's packages land in the recipe's environment, and the project's own is
// installed in place, where edits take effect. It reports whether the call is still needed.
func adapt(call *syntax.CallExpr) bool {
	words := callWords(call)
	if len(words) == 0 {
		return true
	}
	if oneOf(words[0], "source .") && path.Base(words[len(words)-1]) == "activate" {
		return false
	}
	if oneOf(path.Dir(words[0]), "venv/bin .venv/bin env/bin") {
		call.Args[0] = literal(path.Base(words[0]))
	}
	if !slices.Contains(words, "install") || !containsAny(words, "pip pip3") {
		return true
	}
	var kept []*syntax.Word
	for i, word := range words {
		if (word == "." || strings.HasPrefix(word, ".[")) && i > 0 && !oneOf(words[i-1], "-e --editable") {
			kept = append(kept, literal("-e"))
		}
		if !oneOf(word, "--user --system --break-system-packages") {
			kept = append(kept, call.Args[i])
		}
	}
	call.Args = kept
	return true
}

func literal(text string) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}
}
