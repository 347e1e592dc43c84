package security

import (
	"slices"
	"strings"
)

// interpret follows the code that a command is given to run.
func (s *shell) interpret(c call) {
	switch language := strings.TrimRight(c.name, "0123456789."); {
	case isOneOf(language, "sh bash zsh dash ash ksh mksh fish csh tcsh"):
		s.startShell(c)
	case c.name == "eval":
		s.runCode(c, strings.Join(c.args, " "), c.stdin)
	case c.name == "watch":
		s.runCode(c, strings.Join(parseLeading(c.args, "-n --interval").operands, " "), "")
	case c.name == "trap":
		s.subshell().runCode(c, at(parseLeading(c.args, "").operands, 0), "")
	case c.name == "source" || c.name == ".":
		s.runFile(c, at(c.args, 0))
	case c.name == "git":
		s.gitScripts(c)
	case isOneOf(language, "python pypy node nodejs deno bun ruby perl php lua rscript pwsh tclsh"):
		s.startInterpreter(c, language)
	case strings.Contains(c.path, "/"):
		firstLine, _, _ := strings.Cut(s.written(resolve(s.dir, c.path)), "\n")
		namesShell := strings.HasPrefix(firstLine, "#!") && strings.HasSuffix(firstLine, "sh")
		if strings.HasSuffix(c.name, ".sh") || namesShell {
			s.subshell().runFile(c, c.path)
		}
	}
}

func (s *shell) startShell(c call) {
	args, inner := parseLeading(c.args, "-o -O --rcfile --init-file"), s.subshell()
	switch {
	case args.has("-n --version --help"):
	case args.has("-c"):
		inner.parameters = append([]string{}, from(args.operands, 2)...)
		inner.set("0", at(args.operands, 1))
		inner.runCode(c, at(args.operands, 0), c.stdin)
	case args.has("-s") || len(args.operands) == 0:
		inner.runCode(c, c.stdin, "")
	default:
		inner.parameters = args.operands[1:]
		inner.runFile(c, args.operands[0])
	}
}

// runFile follows a script if this same command made it. Others are the repository's business.
func (s *shell) runFile(c call, name string) {
	if script := (call{name: programName(name)}); s.deny.match(script) {
		s.worst.raise(ruleDenied.refuse(name))
	}
	code := s.content(name, c.stdin)
	piped := isStdin(name) || strings.HasPrefix(name, "/dev/fd/")
	if !strings.HasPrefix(code, computed) || strings.Contains(code, foreign) || piped {
		s.runCode(c, code, "")
	}
}

func (s *shell) runCode(c call, code, stdin string) {
	switch {
	case strings.Contains(code, foreign):
		s.worst.raise(ruleRemoteCode.refuse(c.String()))
	case strings.HasPrefix(code, computed):
		s.worst.raise(ruleHiddenCode.refuse(c.String()))
	default:
		s.script(code, stdin)
	}
}

// startInterpreter checks where the code of another language comes from. It does not read the code.
func (s *shell) startInterpreter(c call, language string) {
	python, inline, valued := isOneOf(language, "python pypy"), "-e -E --eval --print", " -I -r --require --import"
	switch {
	case python:
		inline, valued = "-c", " -m -W -X"
	case language == "php":
		inline = "-r"
	case strings.HasPrefix(language, "node"):
		inline += " -p"
	}
	if i := slices.Index(c.args, "-m"); python && i >= 0 && len(parseLeading(c.args[:i], inline+valued).operands) == 0 {
		s.run(c.args[i+1:], c.stdin)
		return
	}
	args := parseLeading(c.args, inline+valued)
	if isOneOf(language, "deno bun") && at(args.operands, 0) == "run" {
		args = parseLeading(args.operands[1:], valued)
	}
	code, given := args.option(inline)
	switch {
	case given && (strings.Contains(code, "exec(") || strings.Contains(code, "eval(")):
		code += c.stdin
	case !given && len(args.operands) > 0:
		code = s.content(args.operands[0], c.stdin)
	case !given && !args.has("-m"):
		code = c.stdin
	}
	if strings.Contains(code, foreign) {
		s.worst.raise(ruleRemoteCode.refuse(c.String()))
	}
}

// gitScripts follows the commands that git is asked to run.
func (s *shell) gitScripts(c call) {
	args := parseLeading(c.args, gitValued)
	if key, value, _ := strings.Cut(args.options["-c"], "="); strings.HasPrefix(key, "alias.") {
		if code, isShell := strings.CutPrefix(value, "!"); isShell {
			s.runCode(c, code, "")
		} else {
			s.run(append([]string{"git"}, strings.Fields(value)...), "")
		}
	}
	switch verb := at(args.operands, 0) + " " + at(args.operands, 1); {
	case verb == "submodule foreach":
		s.runCode(c, strings.Join(parseLeading(args.operands[2:], "").operands, " "), "")
	case verb == "bisect run":
		s.run(args.operands[2:], "")
	case strings.HasPrefix(verb, "rebase "):
		code, _ := parseArgs(args.operands, "-x --exec").option("-x --exec")
		s.runCode(c, code, "")
	}
}
