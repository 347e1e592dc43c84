package output

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxNesting keeps a script from exhausting the parser's stack.
const maxNesting = 10_000

// ForScript chooses the options for what a shell script prints. If any part of
// it shows a file or a diff, or searches files, nothing is stripped or folded.
func ForScript(script string) Options {
	if strings.Count(script, "(")+strings.Count(script, "{") > maxNesting {
		return Options{}
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return Options{}
	}
	var options Options
	var visit func(syntax.Node) bool
	visit = func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			return !slices.ContainsFunc(node.Redirs, divertsOutput)
		case *syntax.BinaryCmd:
			if node.Op != syntax.Pipe && node.Op != syntax.PipeAll {
				return true
			}
			// In `go test | tail`, tail shows no file. After xargs, a program does.
			syntax.Walk(node.X, visit)
			if call, ok := node.Y.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "xargs" {
				syntax.Walk(node.Y, visit)
			}
			return false
		case *syntax.CallExpr:
			if found := forCall(node.Args); found.Limit > options.Limit {
				options = found
			}
			return false
		}
		return true
	}
	syntax.Walk(file, visit)
	return options
}

func divertsOutput(redirect *syntax.Redirect) bool {
	toFile := redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut || redirect.Op == syntax.RdrAll
	return toFile && (redirect.N == nil || redirect.N.Value == "1")
}

func forCall(arguments []*syntax.Word) Options {
	if len(arguments) == 0 {
		return Options{}
	}
	has := func(words ...string) bool {
		return slices.ContainsFunc(arguments, func(word *syntax.Word) bool { return slices.Contains(words, word.Lit()) })
	}
	file, search := Options{Verbatim: true, Limit: FileLimit}, Options{Verbatim: true, Limit: DefaultLimit}
	switch path.Base(arguments[0].Lit()) {
	case "cat", "head", "tail", "nl", "tac", "less", "more", "bat", "diff", "jq", "awk", "od", "xxd", "hexdump":
		return file
	case "sed":
		if !has("-i") {
			return file
		}
	case "grep", "egrep", "rg":
		return search
	case "git", "xargs", "find":
		if has("diff", "show", "blame", "cat-file", "cat", "head", "-p") {
			return file
		}
		if has("grep", "log") {
			return search
		}
	}
	return Options{}
}
