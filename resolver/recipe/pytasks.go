package recipe

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// pythonTask returns the tests as a task file gives them. The tool makes the
// environment, which is then the one on PATH, with the package editable.
func pythonTask(t *tree, dir string, manifest document) (project, bool) {
	for _, detect := range []func(*tree, string, document) (project, bool){toxTask, noxTask, hatchTask} {
		if p, ok := detect(t, dir, manifest); ok {
			return p, true
		}
	}
	return project{}, false
}

// linkEnvironment makes a tool's environment the one on PATH, unless another package's is.
func linkEnvironment(folder string) string {
	return `mkdir -p "$HOME/.resolver" && { [ -e ` + venvPath + ` ] || ln -sfn ` + folder + " " + venvPath + "; }"
}

// taskFolder holds a tool's environments for the package in dir.
func taskFolder(tool, dir string) string {
	return `"$HOME"/` + Quote(path.Join(".resolver", tool+"-environments", dir))
}

// toxCommands matches commands of which one, at least, is not for certain environments only.
var toxCommands = regexp.MustCompile(`(?m)^commands *=(.*\n[ \t]+)*?[ \t]*[^\s:#]+([ \t]|$)`)

func toxTask(t *tree, dir string, manifest document) (project, bool) {
	ini := t.text(dir, "tox.ini") + "\n" + manifest.text("tool.tox.legacy_tox_ini")
	inTOML := manifest.has("tool.tox.env_run_base.commands") || t.document(dir, "tox.toml").has("env_run_base.commands")
	if !inTOML && !toxCommands.MatchString(toxSection(ini)) {
		return project{}, false
	}
	folder := taskFolder("tox", dir)
	run := "tox run -e py --workdir " + folder + " --develop"
	return project{
		setup: pythonTool("tox") + " && " + run + " --notest && " + linkEnvironment(folder+"/py"),
		check: run + " --skip-pkg-install",
	}, true
}

func toxSection(ini string) string {
	_, section, _ := strings.Cut(ini, "[testenv]\n")
	section, _, _ = strings.Cut(section, "\n[")
	return section
}

var (
	toxDeps          = regexp.MustCompile(`(?m)^deps *=.*(\n[ \t]+.*)*`)
	plainRequirement = regexp.MustCompile(`^\w[\w.\[\]-]* *([<>=!~][\w.,<>=!~* ]+)?$`)
)

// taskRequirements returns the packages that task files give the tests.
func taskRequirements(t *tree, dir string, manifest document) []string {
	_, deps, _ := strings.Cut(toxDeps.FindString(toxSection(t.text(dir, "tox.ini"))), "=")
	lines := strings.Split(deps, "\n")
	environments := hatchEnvironments(t, dir, manifest)
	for name := range strings.FieldsSeq("default hatch-test " + testGroups) {
		lines = slices.Concat(lines, environments.strings(name+".dependencies"),
			environments.strings(name+".extra-dependencies"), manifest.strings("tool.pdm.dev-dependencies."+name))
	}
	var requirements []string
	for _, line := range lines {
		if line = strings.TrimSpace(line); plainRequirement.MatchString(line) {
			requirements = append(requirements, line)
		}
	}
	return requirements
}

var noxSession = regexp.MustCompile(`(?m)^def (tests?|unit|unit_tests|pytest)\(\s*(?:session|s)\b`)

func noxTask(t *tree, dir string, manifest document) (project, bool) {
	session := noxSession.FindStringSubmatch(t.text(dir, "noxfile.py"))
	if session == nil {
		return project{}, false
	}
	folder := taskFolder("nox", dir)
	run := "nox -s " + session[1] + " --force-python python3 --force-venv-backend virtualenv --envdir " + folder
	setup := pythonTool("nox") + " && " + run + " -r --install-only && " +
		linkEnvironment(`"$(ls -d `+folder+`/*/ | head -1)"`)
	if isInstallable(t, dir, manifest) {
		// A session installs a copy, which no edit would reach.
		setup += " && for python in " + folder + `/*/bin/python; do "$python" -m pip install -q --no-deps -e .; done`
	}
	return project{setup: setup, check: run + " -R"}, true
}

func hatchEnvironments(t *tree, dir string, manifest document) document {
	environments := document{}
	for _, table := range []any{manifest.get("tool.hatch.envs"), t.document(dir, "hatch.toml").get("envs")} {
		found, _ := table.(map[string]any)
		maps.Copy(environments, found)
	}
	return environments
}

// hatchTask leaves out an environment with a matrix, which needs several Pythons.
func hatchTask(t *tree, dir string, manifest document) (project, bool) {
	environments := hatchEnvironments(t, dir, manifest)
	for task := range strings.FieldsSeq("test:test test:run tests:test tests:run default:test") {
		name, script, _ := strings.Cut(task, ":")
		if environments.has(name+".scripts."+script) && !environments.has(name+".matrix") {
			create := pythonTool("hatch") + " && hatch run " + name + ":python -V"
			link := linkEnvironment(`"$(hatch env find ` + name + `)"`)
			return project{setup: create + " && " + link, check: "hatch run " + task}, true
		}
	}
	return project{}, false
}

func usesPDM(t *tree, dir string, manifest document) bool {
	return manifest != nil && t.has(dir, "pdm.lock") || manifest.has("tool.pdm.scripts.test")
}

// pdmSetup installs into the environment that VIRTUAL_ENV names.
func pdmSetup() string {
	return pythonTool("pdm") + " && " + ensureVenv() + " && pdm install --frozen-lockfile && rm -f .pdm-python && " +
		venvPath + "/bin/python -m pip install -q pytest"
}

// ownRunner returns the command for a script with which a project runs its tests.
func ownRunner(t *tree, dir string, manifest document) string {
	for name := range strings.FieldsSeq("runtests.py run_tests.py tests/runtests.py tests/run_tests.py") {
		if t.has(path.Join(dir, path.Dir(name)), path.Base(name)) {
			return "python " + name
		}
	}
	if t.has(dir, "manage.py") && !t.has(dir, "pytest.ini", "conftest.py") && !manifest.has("tool.pytest") {
		return "python manage.py test"
	}
	return ""
}
