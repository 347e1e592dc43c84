package security

import (
	"cmp"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// call is one simple command, expanded.
type call struct {
	path, name string
	args       []string
	stdin      string
}

func (c call) String() string { return strings.Join(append([]string{c.name}, c.args...), " ") }

// subcommand is the command's operands, as far as options can be told from them.
func (c call) subcommand() []string {
	const valued = `-C -c -R -H -n -w -F --git-dir --work-tree --namespace --prefix
		--cwd --dir --directory --filter --workspace
		--registry --repo --config --context --host --manifest-path --project --profile`
	operands := parseArgs(c.args, valued).operands
	if strings.HasPrefix(at(operands, 0), "+") { // cargo +nightly
		return operands[1:]
	}
	return operands
}

func programName(word string) string { return strings.ToLower(path.Base(word)) }

func (s *shell) callExpr(expr *syntax.CallExpr, stdin string) string {
	words := s.fields(expr.Args, stdin)
	if len(words) > 0 && len(expr.Assigns) > 0 {
		s = s.subshell()
	}
	s.assign(expr.Assigns, stdin)
	if body := s.functions[at(words, 0)]; body != nil {
		// While it runs, the name is the program's again, which also ends recursion.
		delete(s.functions, words[0])
		defer func() { s.functions[words[0]] = body }()
		inner := s.subshell()
		inner.parameters = words[1:]
		return inner.block([]*syntax.Stmt{body}, stdin)
	}
	return s.run(words, stdin)
}

// run judges a command, and any command that it starts.
func (s *shell) run(words []string, stdin string) string {
	if len(words) == 0 || !s.spend(stepWork*len(words)+len(stdin)) {
		return ""
	}
	c := call{words[0], programName(words[0]), words[1:], stdin}
	if s.deny.match(c) {
		s.worst.raise(ruleDenied.refuse(c.String()))
	}
	allowed := s.allow.match(c)
	if !allowed {
		s.judge(c)
	}
	return s.nested(func() string {
		if stdout, ok := s.unwrap(c); ok {
			return stdout
		}
		if !isReadOnly(c) {
			s.worst.raise(Assessment{Risk: Medium})
		}
		if !allowed {
			s.interpret(c)
		}
		s.changeState(c)
		return s.stdout(c)
	})
}

func (s *shell) judge(c call) {
	switch {
	case strings.Contains(c.path, foreign):
		s.worst.raise(ruleRemoteCode.refuse(c.String()))
	case strings.ContainsAny(c.name, computed+environment), c.name != "[" && isGlob(c.name) && !s.isBuilt(c.path):
		s.worst.raise(ruleHiddenCode.refuse(c.String()))
	}
	if r := forbidden(c); r != "" {
		s.worst.raise(r.refuse(c.String()))
	}
	s.judgeReads(c)
	s.judgeChanges(c)
	if isNetworkClient(c.name) && strings.Contains(c.stdin+s.mentioned(c), environment) {
		s.worst.raise(ruleSendEnvironment.refuse(c.name))
	}
}

func isGlob(word string) bool { return strings.ContainsAny(word, "*?[") }

// isBuilt reports whether a program is named by a path in the checkout, as a test binary is.
func (s *shell) isBuilt(program string) bool {
	_, inside := below(s.checkout.root, resolve(s.dir, program))
	return inside && strings.Contains(program, "/")
}

// changeState follows the built-in commands that change the shell.
func (s *shell) changeState(c call) {
	switch c.name {
	case "cd", "pushd", "popd":
		to := at(parseArgs(c.args, "").operands, 0)
		switch {
		case c.name == "popd" || to == "-":
			to = cmp.Or(s.previous, ambient)
		case to == "":
			to = home
		}
		s.previous = s.dir
		s.dir = resolve(s.dir, to)
		if len(s.dir) > maxPathBytes {
			s.dir = computed
		}
	case "read", "mapfile", "readarray":
		line, rest, _ := strings.Cut(c.stdin, "\n")
		if line == "" || rest != "" {
			line = computed + traces(c.stdin)
		}
		for _, name := range parseArgs(c.args, "-d -n -N -p -t -u").operands {
			s.set(name, line)
		}
	}
}

const maxPathBytes = 4096
