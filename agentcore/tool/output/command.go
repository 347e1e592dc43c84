package output

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxNesting keeps a script from exhausting the parser's stack.
const maxNesting = 10_000

// printed is a set of the kinds of output that a script prints.
type printed int

const (
	files   printed = 1 << iota // a file or a diff
	matches                     // lines that a search found
	logs                        // whatever any other program says
)

// ForScript chooses the options for what a shell script prints. If it only shows
// or searches files, nothing is stripped or folded. If it also runs other
// programs, their output is, and a file still has its room.
func ForScript(script string) Options {
	if strings.Count(script, "(")+strings.Count(script, "{") > maxNesting {
		return Options{}
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return Options{}
	}
	switch kinds := printedBy(file); {
	case kinds&files != 0:
		return Options{Verbatim: kinds&logs == 0, Limit: FileLimit}
	case kinds == matches:
		return Options{Verbatim: true, Limit: DefaultLimit}
	}
	return Options{}
}

func printedBy(script syntax.Node) (kinds printed) {
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			return !slices.ContainsFunc(node.Redirs, divertsOutput)
		case *syntax.CmdSubst:
			return false
		case *syntax.BinaryCmd:
			if node.Op != syntax.Pipe && node.Op != syntax.PipeAll {
				return true
			}
			kinds |= printedByPipe(node)
			return false
		case *syntax.CallExpr:
			kinds |= printedByCall(node.Args)
			return false
		}
		return true
	})
	return kinds
}

// printedByPipe knows that tail shows no file in `go test | tail`, and that xargs starts a program that may.
func printedByPipe(pipe *syntax.BinaryCmd) printed {
	last := printedBy(pipe.Y)
	if call, ok := pipe.Y.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "xargs" {
		return last
	}
	return printedBy(pipe.X) | last&logs
}

func divertsOutput(redirect *syntax.Redirect) bool {
	toFile := redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut || redirect.Op == syntax.RdrAll
	return toFile && (redirect.N == nil || redirect.N.Value == "1")
}

// printedByCall is empty for a command that says little or only passes text on.
func printedByCall(arguments []*syntax.Word) printed {
	if len(arguments) == 0 {
		return 0
	}
	has := func(words ...string) bool {
		return slices.ContainsFunc(arguments, func(word *syntax.Word) bool {
			return slices.Contains(words, word.Lit())
		})
	}
	switch program := path.Base(arguments[0].Lit()); program {
	case "cd", "pwd", "echo", "printf", "true", "test", "[", "set", "ls", "wc", "sort", "uniq", "cut", "tr":
		return 0
	case "cat", "head", "tail", "nl", "tac", "less", "more", "bat", "diff", "jq", "awk", "od", "xxd", "hexdump":
		return files
	case "sed":
		if has("-i") {
			return 0
		}
		return files
	case "grep", "egrep", "rg":
		return matches
	case "git", "xargs", "find":
		switch {
		case has("--stat", "--shortstat", "--numstat", "--name-only", "--name-status") && !has("-p"):
			return matches
		case has("diff", "show", "blame", "cat-file", "cat", "head", "-p"):
			return files
		case has("grep", "log"):
			return matches
		case program != "xargs" && !has("-exec"):
			return 0
		}
	}
	return logs
}
