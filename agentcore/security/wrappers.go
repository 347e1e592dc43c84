package security

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// wrapperSyntax describes a program that runs the rest of its arguments: the
// options that take a value, and how many operands come before the command.
func wrapperSyntax(name string) (valued string, skip int, ok bool) {
	switch name {
	case "builtin", "nohup", "setsid", "busybox", "unbuffer", "fakeroot", "caffeinate", "corepack":
		return "", 0, true
	case "exec", "nice", "ionice", "stdbuf":
		return "-a -n -c -i -o -e --adjustment", 0, true
	case "time", "strace", "ltrace", "valgrind":
		return "-o -e -p -s --output --format", 0, true
	case "sudo", "doas":
		return "-u -g -C -D --user --group", 0, true
	case "npx", "bunx", "pnpx", "uvx", "xvfb-run":
		return "-p -s -n --package --from --with --python", 0, true
	case "timeout", "taskset", "chrt":
		return "-s -k --signal --kill-after", 1, true
	}
	return "", 0, false
}

// unwrap follows a command whose job is to run another, and reports whether c is one.
func (s *shell) unwrap(c call) (stdout string, ok bool) {
	if valued, skip, ok := wrapperSyntax(c.name); ok {
		return s.run(from(parseLeading(c.args, valued).operands, skip), c.stdin), true
	}
	switch c.name {
	case "command":
		args := parseLeading(c.args, "")
		if args.has("-v -V") {
			return "/usr/bin/" + at(args.operands, 0), true
		}
		return s.run(args.operands, c.stdin), true
	case "env":
		return s.env(c), true
	case "xargs", "parallel":
		return s.xargs(c), true
	case "find":
		return s.find(c), true
	case "flock":
		command := from(parseLeading(c.args, "-w -E").operands, 1)
		if at(command, 0) == "-c" {
			command = append([]string{"sh"}, command...)
		}
		return s.run(command, c.stdin), true
	case "uv", "poetry", "pipenv", "pdm", "hatch", "pipx", "conda", "mamba", "micromamba",
		"bundle", "npm", "pnpm", "yarn":
		verb := at(c.args, 0)
		if isOneOf(verb, "exec dlx") || verb == "run" && !isOneOf(c.name, "npm pnpm yarn") {
			s.worst.raise(Assessment{Risk: Medium})
			const valued = "-n -p --name --prefix --with --python --extra --group --package"
			return s.run(parseLeading(c.args[1:], valued).operands, c.stdin), true
		}
	}
	return "", false
}

func (s *shell) env(c call) string {
	args, inner := parseLeading(c.args, "-u -C -S --unset --chdir --split-string"), s.subshell()
	if dir, ok := args.option("-C --chdir"); ok {
		inner.dir = resolve(s.dir, dir)
	}
	split, _ := args.option("-S --split-string")
	command := append(strings.Fields(split), args.operands...)
	// In `env $(cat .env) make`, what is computed is variables.
	for at(command, 0) == "-" || strings.Contains(at(command, 0), "=") || len(command) > 1 && command[0] == computed {
		name, value, _ := strings.Cut(command[0], "=")
		inner.set(name, value)
		command = command[1:]
	}
	if len(command) == 0 {
		return environment
	}
	return inner.run(command, c.stdin)
}

func (s *shell) xargs(c call) string {
	args := parseLeading(c.args, "-a -d -E -I -j -L -n -P -s --arg-file --delimiter --max-args --max-procs --jobs")
	command, items := args.operands, strings.Fields(cmp.Or(c.stdin, computed))
	if i := slices.Index(command, ":::"); i >= 0 {
		command, items = command[:i], command[i+1:]
	}
	if len(command) == 0 {
		return c.stdin
	}
	if marker, ok := args.option("-I -i --replace"); ok || slices.Contains(command, "{}") {
		return s.runForEach(command, cmp.Or(marker, "{}"), items)
	}
	return s.run(slices.Concat(command, items), "")
}

// runForEach runs command for each item, which takes the place of marker.
func (s *shell) runForEach(command []string, marker string, items []string) string {
	var stdout strings.Builder
	for _, item := range items {
		words := slices.Clone(command)
		for i, word := range words {
			if !s.spend(stepWork + len(word) + strings.Count(word, marker)*len(item)) {
				return computed
			}
			words[i] = strings.ReplaceAll(word, marker, item)
		}
		stdout.WriteString(s.subshell().run(words, ""))
	}
	return stdout.String()
}

// find stands for what it finds by one path in each starting folder.
func (s *shell) find(c call) string {
	var found []string
	args := c.args
	for isOneOf(at(args, 0), "-H -L -P") {
		args = args[1:]
	}
	for ; len(args) > 0 && strings.IndexAny(args[0], "-(!") != 0; args = args[1:] {
		found = append(found, args[0])
	}
	if len(found) == 0 {
		found = []string{"."}
	}
	name := soughtName(args)
	if !s.spend(len(found) * len(name)) {
		return computed
	}
	for i := range found {
		found[i] = path.Join(found[i], name)
	}
	stdout := strings.Join(found, "\n") + "\n"
	for i := 0; i < len(args); i++ {
		switch args[i] {
		case "-delete":
			s.runForEach([]string{"rm", "--", "{}"}, "{}", found)
		case "-exec", "-execdir", "-ok", "-okdir":
			start := i + 1
			for i < len(args) && args[i] != ";" && args[i] != "+" {
				i++
			}
			stdout += s.runForEach(args[start:i], "{}", found)
		}
	}
	return stdout
}

// soughtName is the name that find's tests ask for, where that is plain.
func soughtName(tests []string) string {
	i := slices.Index(tests, "-name")
	if i < 0 || slices.ContainsFunc(tests, func(test string) bool { return isOneOf(test, "! -not -prune -o") }) {
		return "*"
	}
	return at(tests, i+1)
}
