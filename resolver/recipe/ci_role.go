package recipe

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// role is what a command of a workflow is for. A script has the greatest role among its commands.
type role int

const (
	// roleNone only prints, or does what the bot does in its own way.
	roleNone role = iota
	// roleState changes the shell for the commands that follow.
	roleState
	// rolePrepare moves files or downloads them.
	rolePrepare
	roleUnknown
	roleInstall
	roleBuild
	roleGate
	// roleSystem needs root or Docker.
	roleSystem
	// roleOnline talks to a service: it publishes, deploys, uploads or audits.
	roleOnline
	// roleSlow is a benchmark, a fuzzer or a test in a browser.
	roleSlow
	roleTest
)

// purpose is the role of a command, with the word that gave it away and the toolchain that it belongs to.
type purpose struct {
	role            role
	word, toolchain string
	// runner says that a test command is seen to start a test runner.
	runner bool
}

// The words in the names of programs, tasks and steps that tell their role.
const (
	onlineWords = "publish deploy release upload push codecov coveralls goveralls codeclimate sonar sonarqube " +
		"twine goreleaser audit aud govulncheck snyk safety login notify linkcheck lychee"
	slowWords = "e2e bench benches benchmark benchmarks codspeed fuzz fuzzing miri valgrind cypress playwright " +
		"browser browsers karma sauce saucelabs browserstack mutants mutation stryker"
	gateWords = "lint lints linter linters linting format formatting formatter fmt style styles codestyle " +
		"typecheck typechecks typechecking typing types type typings vet clippy analyze analyse analysis " +
		"spell spelling spellcheck precommit ruff black flake8 isort mypy pyright basedpyright pylint pyflakes " +
		"pycodestyle pydocstyle codespell bandit eslint prettier biome oxlint oxfmt xo standard stylelint dprint " +
		"tslint jshint tsd attw publint knip markdownlint cspell gofmt gofumpt goimports golangci golint " +
		"staticcheck revive errcheck rustfmt shellcheck shfmt yamllint actionlint typos rubocop standardrb " +
		"phpstan psalm phpcs cs credo dialyzer checkstyle spotless spotbugs ktlint detekt cppcheck cpplint prek"
	testWords = "test tests testing unittest unittests unit spec specs runtests pytest nosetests jest vitest " +
		"mocha ava tap tape uvu jasmine qunit borp rspec phpunit pest ctest prove bats gotestsum ginkgo nextest " +
		"busted tarpaulin cover coverage cov"
	vagueGateWords = "check checks verify validate doc docs"
	installWords   = "install installdeps deps dependencies bootstrap restore sync download fetch"
	buildWords     = "build compile generate gen codegen configure autogen autoreconf bundle dist assemble tidy " +
		"prepare rollup webpack tsup cmake meson ninja"
)

// purposeOfName reads a role from the words of a name, such as "test:types" or "spotlessCheck".
func purposeOfName(name string) purpose {
	words := nameWords(strings.ReplaceAll(strings.ToLower(name), "pre-commit", "precommit"))
	words = append(words, nameWords(name)...)
	if oneOf(first(words), "install setup") && !containsAny(words, "publish deploy upload") {
		return purpose{role: roleInstall, word: "install"}
	}
	if containsAny(words, "report reports summary") {
		return purpose{role: roleUnknown}
	}
	for _, kind := range []struct {
		role  role
		words string
	}{
		{roleOnline, onlineWords}, {roleSlow, slowWords}, {roleGate, gateWords}, {roleTest, testWords},
		{roleInstall, installWords}, {roleBuild, buildWords}, {roleGate, vagueGateWords},
	} {
		for _, word := range words {
			if oneOf(word, kind.words) {
				return purpose{role: kind.role, word: word}
			}
		}
	}
	return purpose{role: roleUnknown}
}

// nameWords splits a name at punctuation and ahead of capitals, into lower case.
func nameWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// containsAny reports whether one of the space-separated words is in a list.
func containsAny(list []string, words string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return oneOf(item, words) })
}

// operands returns a command's arguments without options, their values and assignments.
func operands(arguments []string) []string {
	const takeValue = "-C -f -F -j -p -P -x -W -X -pl -c -D --prefix --filter --cwd --dir --directory --project --file " +
		"--python --with --group --only-group --extra --package --from --workspace-concurrency --config -t"
	var found []string
	for i, argument := range arguments {
		option := strings.HasPrefix(argument, "-") || strings.HasPrefix(argument, "+")
		if !option && !strings.Contains(argument, "=") && (i == 0 || !oneOf(arguments[i-1], takeValue)) {
			found = append(found, argument)
		}
	}
	return found
}

// fromOperand returns the command that starts at the first operand.
func fromOperand(arguments []string) []string {
	if found := operands(arguments); found != nil {
		return arguments[slices.Index(arguments, found[0]):]
	}
	return nil
}

// optionValue returns the value of the first of the space-separated options that a command has.
func optionValue(arguments []string, options string) string {
	for i, argument := range arguments {
		name, value, joined := strings.Cut(argument, "=")
		switch {
		case !oneOf(name, options):
		case joined:
			return value
		case i+1 < len(arguments):
			return arguments[i+1]
		}
	}
	return ""
}

func first(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[0]
}

// programName drops a program's folder and version.
func programName(word string) string {
	name := path.Base(word)
	if at := strings.LastIndexByte(name, '@'); at > 0 {
		name = name[:at]
	}
	if bare := strings.TrimRight(name, "0123456789."); oneOf(bare, "python pip pypy") {
		return strings.Replace(bare, "pypy", "python", 1)
	}
	return name
}

// toolchainOf names the toolchain that a program belongs to.
func toolchainOf(program string) string {
	switch {
	case oneOf(program, "go gotestsum ginkgo"):
		return "go"
	case oneOf(program, "python pip pipx uv uvx poetry pdm pipenv hatch tox nox pytest coverage flit"):
		return "python"
	case oneOf(program, "node npm npx pnpm yarn bun bunx deno"):
		return "node"
	case oneOf(program, "cargo"):
		return "rust"
	case oneOf(program, "mvn mvnw gradle gradlew"):
		return "java"
	}
	return ""
}
