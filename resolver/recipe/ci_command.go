package recipe

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxTaskDepth bounds how far tasks that call each other are followed.
const maxTaskDepth = 6

// classifier tells what commands are for, reading the scripts and tasks that they start.
type classifier struct {
	tree  *tree
	dir   string
	depth int
	// tasks holds what is known of each task, so that none is read twice.
	tasks map[[3]string]purpose
}

func newClassifier(t *tree, dir string) classifier {
	return classifier{tree: t, dir: dir, tasks: map[[3]string]purpose{}}
}

func (c classifier) in(dir string) classifier {
	c.dir = path.Join(c.dir, dir)
	return c
}

func (c classifier) script(source string) purpose {
	file, err := parseShell(source)
	if err != nil {
		return purpose{role: roleUnknown}
	}
	return c.node(file)
}

func (c classifier) node(node syntax.Node) purpose {
	var found purpose
	for inner := range syntax.Preorder(node) {
		next := purpose{}
		switch inner := inner.(type) {
		case *syntax.CallExpr:
			next = c.command(callWords(inner))
		case *syntax.DeclClause:
			next.role = roleState
		}
		if next.role > found.role || next.runner && !found.runner {
			found = next
		}
	}
	return found
}

func (c classifier) command(words []string) purpose {
	if len(words) == 0 {
		return purpose{role: roleState}
	}
	program := programName(words[0])
	if len(words) <= 3 && oneOf(words[len(words)-1], "--version -version -V version --help --info") ||
		len(words) == 2 && words[1] == "-v" && oneOf(program, "node npm yarn pnpm php ruby perl mvn") {
		return purpose{}
	}
	found, known := plainCommand(program, words[1:])
	if !known || strings.Contains(words[0], "/") && !path.IsAbs(words[0]) {
		found = c.tool(words[0], words[1:])
	}
	found.toolchain = cmp.Or(toolchainOf(program), found.toolchain)
	return found
}

// plainCommand knows the shell's own commands, and those of the system.
func plainCommand(program string, arguments []string) (purpose, bool) {
	is := func(r role) (purpose, bool) { return purpose{role: r, word: program}, true }
	verb := first(operands(arguments))
	switch {
	case oneOf(program, "echo printf cat ls pwd which type command true : date uname nproc tee head tail wc sort "+
		"uniq tr cut awk grep jq find df du free whoami id printenv sleep test [ dirname basename realpath read "+
		"tree lscpu corepack nvm ccache sccache return shift mktemp"):
		return is(roleNone)
	case oneOf(program, "cd pushd popd set unset shopt ulimit umask source . eval trap"):
		return is(roleState)
	case oneOf(program, "mkdir cp mv rm ln touch chmod tar unzip gunzip sed"):
		return is(rolePrepare)
	case oneOf(program, "sudo apt apt-get apt-key add-apt-repository dpkg apk yum dnf pacman brew snap choco "+
		"docker docker-compose podman systemctl service sysctl locale-gen"):
		return is(roleSystem)
	case oneOf(program, "gh aws gcloud az kubectl helm terraform ssh scp rsync netlify vercel wrangler firebase"):
		return is(roleOnline)
	case program == "curl" || program == "wget":
		if sends(arguments) {
			return is(roleOnline)
		}
		return is(rolePrepare)
	case oneOf(program, "diff cmp"), program == "git" && comparesTree(verb, arguments):
		return purpose{role: roleGate, word: "diff"}, true
	case program == "git" && oneOf(verb, "push commit tag"):
		return is(roleOnline)
	case program == "git" && oneOf(verb, "clone config apply"):
		return is(rolePrepare)
	case program == "git", program == "exit" && oneOf(verb, "0"):
		return is(roleNone)
	case program == "rustup" && oneOf(verb, "component target"):
		return is(roleInstall)
	case program == "rustup" && verb != "run":
		return is(roleNone)
	}
	return purpose{}, false
}

func comparesTree(verb string, arguments []string) bool {
	return oneOf(verb, "diff diff-index diff-files status") && containsAny(arguments, "--exit-code --quiet --porcelain -s")
}

// sends reports whether curl or wget does more than download a tool.
func sends(arguments []string) bool {
	return slices.ContainsFunc(arguments, func(argument string) bool {
		short := strings.HasPrefix(argument, "-") && !strings.HasPrefix(argument, "--")
		return short && strings.ContainsAny(argument, "dFTX") ||
			containsAny(nameWords(argument), "data form upload post request method body codecov coveralls hooks") ||
			argument == "--json"
	})
}

// tool knows package managers and the programs that start others. Any other program is judged by its name.
func (c classifier) tool(called string, arguments []string) purpose {
	program, verbs := programName(called), operands(arguments)
	verb := first(verbs)
	is := func(r role) purpose { return purpose{role: r, word: cmp.Or(verb, program)} }
	switch {
	case oneOf(program, "env time exec xargs xvfb-run npx bunx uvx cross-env dotenv nyc c8") && verb != "":
		if oneOf(program, "nyc c8") && oneOf(verb, "report check-coverage merge") {
			return is(roleNone)
		}
		return c.wrapped(program, fromOperand(arguments))
	case program == "timeout" && len(verbs) > 1:
		return c.command(fromOperand(fromOperand(arguments)[1:]))
	case program == "npm" && len(verbs) == 2 && programName(verbs[1]) == "corepack":
		return is(roleNone) // the package manager is provided without it
	case oneOf(program, "npm pnpm yarn bun"):
		return c.packageScript(program, arguments)
	case oneOf(program, "uv poetry pdm pipenv pipx hatch bundle coverage go") && oneOf(verb, "run exec tool") &&
		len(verbs) > 1 && !oneOf(verbs[1], "install cover"):
		return c.wrapped(program, fromOperand(fromOperand(arguments)[1:]))
	case oneOf(program, "coverage") || program == "go" && verb == "tool":
		return is(roleNone) // a report on tests that have run
	case oneOf(program, "pip uv poetry pdm pipenv pipx go cargo gem bundle composer") &&
		containsAny(verbs[:min(len(verbs), 2)], "install sync get download fetch add update uninstall binstall"):
		if program == "uv" && verb == "python" {
			return is(roleNone)
		}
		return purpose{role: roleInstall, word: "install"}
	case oneOf(program, "pip uv poetry pdm go cargo bundle composer") &&
		containsAny(verbs[:min(len(verbs), 2)], "list freeze show env cache tree config venv clean"):
		return is(roleNone)
	case oneOf(program, "python node bash sh ruby perl php tsx ts-node"):
		return c.interpreted(program, arguments)
	case oneOf(program, "make gmake just"):
		return c.in(optionValue(arguments, "-C --directory")).targets(program, verbs)
	case oneOf(program, "tox nox"):
		return environments(arguments)
	case oneOf(program, "mvn mvnw gradle gradlew"):
		return jvmGoals(verbs, arguments)
	case program == "tsc" && containsAny(arguments, "--noEmit --noemit"):
		return purpose{role: roleGate, word: program}
	case oneOf(program, "tsc cmake gcc g++ cc clang clang++") || program == "meson" && verb != "test",
		containsAny(arguments, "--no-run"):
		return is(roleBuild)
	case oneOf(program, "run-s run-p npm-run-all concurrently"):
		return c.packageScripts(verbs)
	case program == "rake" && verb == "":
		return is(roleTest)
	case program == "go" && optionValue(arguments, "-bench -fuzz") != "":
		return is(roleSlow)
	case strings.Contains(called, "/") && c.tree.has(path.Join(c.dir, path.Dir(called)), path.Base(called)):
		return c.file(called, verbs)
	}
	found := purposeOfCall(program, verbs)
	found.runner = found.role == roleTest
	return found
}

// purposeOfCall goes by a program's name, or else by its first two operands, as in "zig build test".
func purposeOfCall(program string, verbs []string) purpose {
	if found := purposeOfName(program); found.role != roleUnknown && program != "bundle" {
		if found.role != roleOnline && first(verbs) == "install" { // as in "playwright install"
			return purpose{role: roleInstall, word: "install"}
		}
		return found
	}
	if found := purposeOfName(first(verbs)); found.role != roleUnknown && (found.role != roleBuild || program != "zig") {
		return found
	}
	return purposeOfName(strings.Join(verbs[:min(len(verbs), 2)], " "))
}

// wrapped judges the command behind a launcher, whose options may take values that look like it.
func (c classifier) wrapped(launcher string, words []string) purpose {
	if len(words) == 0 {
		return purpose{role: roleUnknown}
	}
	found := c.command(words)
	if found.role <= roleUnknown && oneOf(launcher, "pdm hatch pipenv go uv") {
		return purposeOfName(strings.Join(operands(words), " "))
	}
	return found
}

func (c classifier) interpreted(program string, arguments []string) purpose {
	words := fromOperand(arguments)
	options := arguments[:len(arguments)-len(words)]
	switch {
	case containsAny(options, "--test"):
		return purpose{role: roleTest, word: "test", runner: true}
	case oneOf(program, "bash sh") && containsAny(options, "-c"):
		return c.task("", optionValue(arguments, "-c"))
	case containsAny(options, "-c -e -p -r"), len(words) == 0:
		return purpose{role: roleUnknown}
	case containsAny(options, "--run"):
		return c.packageScripts(words[:1])
	case slices.ContainsFunc(options, func(option string) bool { return strings.HasSuffix(option, "m") }):
		if oneOf(words[0], "venv virtualenv ensurepip site") {
			return purpose{}
		}
		return c.command(words)
	}
	return c.file(words[0], operands(words[1:]))
}

// file judges one of the repository's scripts.
func (c classifier) file(name string, verbs []string) purpose {
	if oneOf(path.Base(name), "setup.py manage.py") {
		if first(verbs) == "develop" {
			return purpose{role: roleInstall, word: "install"}
		}
		return purposeOfName(first(verbs))
	}
	body := c.tree.text(c.dir, name)
	firstLine, _, _ := strings.Cut(body, "\n")
	if path.Ext(name) != ".sh" && (!strings.HasPrefix(firstLine, "#!") || !strings.Contains(firstLine, "sh")) {
		body = ""
	}
	found := c.task(path.Base(name)+" "+first(verbs), body)
	if found.role == roleUnknown && containsAny(strings.Split(path.Dir(name), "/"), "test tests") {
		return purpose{role: roleTest, word: "test"}
	}
	return found
}

// environments judges a run of tox or nox by the environments that it names.
func environments(arguments []string) purpose {
	if containsAny(arguments, "--notest --install-only") {
		return purpose{role: roleInstall, word: "install"}
	}
	found := purpose{}
	for name := range strings.SplitSeq(optionValue(arguments, "-e -s -f -m --session --sessions"), ",") {
		next := purposeOfName(name)
		if next.role == roleUnknown {
			next = purpose{role: roleTest, word: "test"}
		}
		if next.role > found.role {
			found = next
		}
	}
	return found
}

// jvmGoals knows that most goals of Maven and Gradle run the tests on their way.
func jvmGoals(goals, arguments []string) purpose {
	skips := optionValue(arguments, "-x") == "test" || slices.ContainsFunc(arguments, func(argument string) bool {
		return oneOf(strings.TrimPrefix(strings.TrimSuffix(argument, "=true"), "-D"), "skipTests maven.test.skip")
	})
	if goals == nil { // the project's default goal
		goals = []string{"verify"}
	}
	found := purpose{role: roleUnknown}
	for _, goal := range goals {
		next := purposeOfName(goal)
		if oneOf(goal, "test verify package install build check") {
			next = purpose{role: roleTest, word: goal}
			if skips {
				next.role = roleBuild
			}
		}
		if next.role == roleOnline {
			return next
		}
		if next.role > found.role {
			found = next
		}
	}
	found.runner = found.role == roleTest
	return found
}
