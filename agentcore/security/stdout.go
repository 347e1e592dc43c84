package security

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// stdout is what is known of a command's output.
func (s *shell) stdout(c call) string {
	operands := parseArgs(c.args, "").operands
	switch {
	case isOneOf(c.name, "cd pushd popd true false : set test [ read mkdir") && len(c.args) > 0:
		return ""
	case c.name == "echo":
		return strings.Join(parseLeading(c.args, "").operands, " ") + "\n"
	case c.name == "printf":
		return s.printf(c.args)
	case c.name == "cat":
		return s.concatenate(operands, c.stdin)
	case c.name == "tee":
		for _, name := range operands {
			s.store(resolve(s.dir, name), c.stdin, false)
		}
		return c.stdin
	case c.name == "pwd":
		return s.dir
	case c.name == "mktemp":
		return "/tmp/tmp" + ambient
	case c.name == "which":
		return "/usr/bin/" + at(operands, 0)
	case c.name == "dirname" && !strings.ContainsAny(at(operands, 0), unknowns):
		return path.Dir(at(operands, 0))
	case isOneOf(c.name, "realpath readlink"):
		return resolve(s.dir, at(operands, 0))
	case c.name == "git" && at(c.args, 1) == "--show-toplevel":
		return s.checkout.root
	case isOneOf(c.name, "printenv set") && len(operands) == 0:
		return environment
	case isOneOf(c.name, "pyenv rbenv nodenv conda mamba micromamba fnm mise direnv opam brew poetry"),
		isOneOf(c.name, "ssh-agent dircolors"),
		isOneOf(c.name+"/"+at(operands, 0), "go/env yarn/bin"),
		c.name == "cargo" && slices.Contains(operands, "show-env"):
		return ambient // their output is made to be run
	case c.name == "ls" && len(operands) == 1 && isGlob(operands[0]):
		return operands[0]
	case c.stdin != "" && picksLines(c):
		return c.stdin
	case isNetworkClient(c.name) || isDecoder(c):
		for _, name := range savedFiles(c) {
			s.store(resolve(s.dir, name), foreign, false)
		}
		return foreign
	}
	return computed + traces(c.stdin, s.mentioned(c))
}

// picksLines reports whether a command prints whole lines of its input, and nothing else.
func picksLines(c call) bool {
	args := parseArgs(c.args, "-n")
	switch c.name {
	case "head", "tail", "sort":
		return len(args.operands) == 0 && !args.has("-c --bytes")
	case "grep":
		return len(c.args) == 1
	}
	return false
}

func (s *shell) concatenate(names []string, stdin string) string {
	if len(names) == 0 {
		return stdin
	}
	var text strings.Builder
	for _, name := range names {
		if part := s.content(name, stdin); s.spend(len(part)) {
			text.WriteString(part)
		}
	}
	return text.String()
}

// printf knows plain formats. A width could ask for any amount of memory.
func (s *shell) printf(args []string) string {
	format := at(args, 0)
	if strings.Count(format, "%") == strings.Count(format, "%s") {
		text, used, err := expand.Format(&expand.Config{}, format, from(args, 1))
		if err == nil && used >= len(args)-1 {
			return text
		}
	}
	return computed + traces(args...)
}

// mentioned is the traces in a command's arguments and in the files that they name.
func (s *shell) mentioned(c call) string {
	texts := slices.Clone(c.args)
	for _, arg := range c.args {
		if text := s.written(resolve(s.dir, pathIn(arg))); s.spend(len(text)) {
			texts = append(texts, text)
		}
	}
	return traces(texts...)
}
