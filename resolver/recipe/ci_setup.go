package recipe

import (
	"path"
	"slices"
	"strings"
)

// calls reports whether a statement of the job that may run names one of the programs.
func (j ciJob) calls(programs string) bool {
	return slices.ContainsFunc(j.find(roleUnknown, roleInstall, roleBuild, roleGate, roleTest), func(p place) bool {
		return oneOf(programName(first(j.at(p).words)), programs)
	})
}

func (j ciJob) usesPython() bool {
	_, declared := j.versions["python"]
	return declared || slices.ContainsFunc(j.find(roleInstall, roleTest), func(p place) bool {
		return j.at(p).toolchain == "python"
	})
}

// tools installs the programs that the job expects of the runner, or of an action.
func (j ciJob) tools(t *tree) []string {
	var commands []string
	for tool := range strings.FieldsSeq("uv poetry pdm hatch pipenv pipx just") {
		_, provided := j.versions[tool]
		provided = provided || slices.ContainsFunc(j.find(roleInstall), func(p place) bool {
			return j.at(p).words != nil && containsAny(nameWords(strings.Join(j.at(p).words[1:], " ")), tool)
		})
		if !provided && (j.calls(tool) || tool == "uv" && j.calls("uvx")) {
			commands = append(commands, pythonTool(tool))
		}
	}
	if j.calls("yarn") || j.calls("pnpm") && j.versions["pnpm"] == "" {
		dir := j.at(j.find(roleUnknown, roleInstall, roleBuild, roleGate, roleTest)[0]).dir
		_, install := nodeInstall(t, nodeRoot(t, dir))
		if last := strings.LastIndex(install, " && "); last >= 0 {
			commands = append(commands, install[:last])
		}
	}
	return commands
}

func makeVenv(folder string) string {
	return "[ -e " + folder + " ] || python3 -m venv " + folder
}

// installing returns the job's commands at some places, made to install programs under HOME.
func (j ciJob) installing(places []place) []string {
	commands := j.commands(places)
	for i, command := range commands {
		for _, target := range [][2]string{
			{" go install", `GOBIN="$HOME/.local/bin"`}, {"cargo install", `CARGO_INSTALL_ROOT="$HOME/.local"`},
			{" -g", `NPM_CONFIG_PREFIX="$HOME/.local"`}, {" --global", `NPM_CONFIG_PREFIX="$HOME/.local"`},
		} {
			if strings.Contains(" "+strings.ReplaceAll(command, "\n", " "), target[0]) {
				commands[i] = "export " + target[1] + " && " + commands[i]
			}
		}
	}
	return commands
}

// setupPlaces returns what prepares the statement at last: installs, and the builds that it may need.
func (j ciJob) setupPlaces(last place) []place {
	return slices.DeleteFunc(j.find(rolePrepare, roleInstall, roleBuild), func(p place) bool {
		return !p.before(last) || j.at(p).onlyCompiles()
	})
}

// onlyCompiles reports whether a build leaves nothing for the tests, which in its language build for themselves.
func (s statement) onlyCompiles() bool {
	return s.role == roleBuild && oneOf(first(s.words), "go cargo") && !containsAny(s.words, "-o generate")
}

// setup returns the set-up for the job's tests, or for all of a job that has none.
func (j ciJob) setup(t *tree) (commands []string, builds bool) {
	last, tests := place{step: len(j.steps)}, j.tests()
	if tests != nil {
		last = tests[len(tests)-1]
	}
	if j.usesPython() {
		commands = append(commands, makeVenv(venvPath))
	}
	places := j.setupPlaces(last)
	commands = slices.Concat(commands, j.tools(t), j.installing(places))
	for _, p := range places {
		builds = builds || j.at(p).mayBuild(t)
	}
	for _, p := range tests {
		compile := j.compiling(t, p)
		if compile != "" && j.at(p).toolchain == "rust" { // the plain build would be of no use
			commands = appendNew(commands, tolerant(inFolder(j.at(p).dir, "cargo fetch")))
			commands = appendNew(commands, compile)
			continue
		}
		for _, downloads := range j.downloads(t, j.at(p)) {
			commands = appendNew(commands, tolerant(downloads.setup))
			builds = builds || downloads.builds
		}
		commands = appendNew(commands, compile)
	}
	return commands, builds
}

// mayBuild reports whether a statement of set-up may derive something from source files.
func (s statement) mayBuild(t *tree) bool {
	switch {
	case s.role != roleInstall || s.toolchain == "" || toolchainOf(programName(first(s.words))) == "":
		return true
	case s.toolchain == "node":
		return nodeBuilds(t, nodeRoot(t, s.dir))
	case s.toolchain == "python":
		return pythonBuilds(t, s.dir, t.document(s.dir, "pyproject.toml")) || slices.ContainsFunc(s.words[1:], isPath)
	}
	return slices.ContainsFunc(s.words[1:], isPath)
}

func isPath(word string) bool {
	return strings.HasPrefix(word, "./") || strings.HasPrefix(word, "dist/") || word == "--path" || word == "--no-editable"
}

// downloads returns the manifests' set-up for a test whose tool would otherwise download while it runs.
func (j ciJob) downloads(t *tree, test statement) []project {
	var found []project
	if p, ok := denoProject(t, test.dir); ok && first(test.words) == "deno" {
		found = append(found, p)
	}
	for _, l := range []struct {
		toolchain string
		language  language
	}{{"go", golang}, {"rust", rust}, {"java", java}, {"python", python}} {
		if test.toolchain != l.toolchain && test.toolchain != "" || l.toolchain == "python" && j.installsProject() {
			continue
		}
		found = append(found, nearest(test.dir, func(dir string) []project { return projectsOf(t, dir, l.language) })...)
	}
	return slices.DeleteFunc(found, func(p project) bool { return p.setup == "" })
}

// installsProject reports whether the job installs the repository's Python dependencies, and not only tools.
func (j ciJob) installsProject() bool {
	return slices.ContainsFunc(j.find(roleInstall), func(p place) bool {
		words := j.at(p).words
		if !containsAny(words, "pip pip3 pipx tool tox nox") {
			return true
		}
		return containsAny(words, "-e -r --editable --group") && !j.calls("tox nox") ||
			slices.ContainsFunc(words, func(word string) bool { return path.Ext(word) == ".whl" })
	})
}
