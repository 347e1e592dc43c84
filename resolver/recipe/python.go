package recipe

import (
	"cmp"
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

var python = language{
	extensions: []string{".py", ".pyi"},
	detect:     pythonProject,
	workspace:  workspace{manifest: "pyproject.toml", name: pythonName, members: pythonMembers},
	path:       []string{venv + "/bin"},

	manifests: []manifest{
		{
			files: []string{"pyproject.toml"},
			dependencyKeys: []string{
				"build-system", "project.dependencies", "project.optional-dependencies", "dependency-groups",
				"tool.uv", "tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group",
				"tool.poetry.source", "tool.pdm.dev-dependencies",
			},
			testKeys: []string{"tool.pytest", "tool.tox", "tool.hatch.envs", "tool.pdm.scripts"},
		},
		{files: []string{"setup.cfg"}, testWords: []string{"addopts", "testpaths"}},
		{files: []string{"setup.py", "Pipfile", "*requirements*.txt", "constraints*.txt", "requirements/*.txt"}},
	},
	lockFiles: []string{"uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"},

	collectsByName: true,
	testConfigs:    []string{"pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "tox.toml", "noxfile.py"},
	isTest:         func(name string) bool { return hasTestName(name) && !matches(name, "*_spec.py") },
	certainTests:   []string{"conftest.py"},
	syntax: testSyntax{
		definition: `^[ \t]*(?:async )?def (test\w*)\(`,
		assertion:  `\bassert|\braises\(`,
	},
	products: products{
		caches: []string{
			"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox",
			".eggs", ".ipynb_checkpoints",
		},
		installs:      []string{".venv", "*.egg-info"},
		files:         []string{".pdm-python", ".coverage", ".coverage.*", "*.pyc", "*.pyo"},
		marks:         []string{"pyvenv.cfg"},
		outputFolders: pythonOutputFolders,
		generated:     []string{"*_pb2.py", "*_pb2_grpc.py"},
	},
	runner: Runner{
		Env: `export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$RESOLVER_PROOF/python"
export PYTEST_ADDOPTS="$PYTEST_ADDOPTS --junitxml=\"$RESOLVER_PROOF/reports/pytest.xml\""`,
		Files:    map[string]string{"python/sitecustomize.py": pythonLoader, "python/hook.txt": pythonHook},
		Programs: []string{"python", "python3"},
		Shim:     `PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$proof/python exec "$program" "$@"`,
		Reports:  map[string]Reader{".records": (*results.Set).ReadRecords},
	},
}

// pythonLoader runs the hook under a name that is no file's, so that it does not count towards a project's coverage.
const pythonLoader = `import os
with open(os.path.join(os.path.dirname(__file__), "hook.txt"), "rb") as _hook:
    exec(compile(_hook.read(), "<resolver>", "exec"))
`

//go:embed hooks/sitecustomize.py
var pythonHook string

const (
	// venv is the Python environment, under HOME.
	venv     = ".resolver/venv"
	venvPath = `"$HOME/` + venv + `"`
	// testGroups are the usual names of the extras and groups that tests need.
	testGroups = "test tests testing dev"
)

func pythonProject(t *tree, dir string) (project, bool) {
	if !isPythonProject(t, dir) {
		return project{}, false
	}
	manifest := t.document(dir, "pyproject.toml")
	check := cmp.Or(ownRunner(t, dir, manifest), "python -m pytest --continue-on-collection-errors")
	task, hasTask := pythonTask(t, dir, manifest)
	p := project{builds: pythonBuilds(t, dir, manifest)}
	switch {
	case usesUV(t, dir, manifest):
		p.setup = uvSetup(manifest, p.builds) + removeEggInfo(t, dir)
		p.folders = map[string]string{"UV_PROJECT_ENVIRONMENT": venv}
	case t.has(dir, "poetry.lock") || manifest.has("tool.poetry"):
		p.setup = poetrySetup(t, dir)
		check = "poetry run " + check
	case usesPDM(t, dir, manifest) && !t.plain:
		p.setup, p.folders = pdmSetup(), map[string]string{"VIRTUAL_ENV": venv}
		if manifest.has("tool.pdm.scripts.test") {
			check = "PDM_IGNORE_SAVED_PYTHON=1 pdm run test"
		}
	case hasTask && !t.plain:
		p.setup, check = task.setup+removeEggInfo(t, dir), task.check
	default:
		p.setup = pipSetup(t, dir, manifest)
	}
	p.setup, p.check = inFolder(dir, p.setup), inFolder(dir, check)
	return p, true
}

// pythonBuilds is false where set-up only downloads, and points Python at the source.
func pythonBuilds(t *tree, dir string, manifest document) bool {
	for _, name := range requirementFiles(t, dir) {
		if localRequirement.MatchString(t.text(dir, name)) {
			return true
		}
	}
	backend, _, _ := strings.Cut(manifest.text("build-system.build-backend"), ".")
	plain := backend == "" || oneOf(backend, "setuptools flit_core hatchling poetry uv_build")
	return !plain || t.has(dir, "setup.py") || buildStep.MatchString(t.text(dir, "pyproject.toml"))
}

var (
	localRequirement = regexp.MustCompile(`(?m)^\s*(\.|-e|--editable|-r|[\w-]+/)|file:`)
	buildStep        = regexp.MustCompile(`ext-modules|cmdclass|hooks|poetry\.build|(?m)^build *=|backend-path` +
		`|scm|rust|[cC]ython|file:|\bpath *=|uv\.workspace`)
)

func pythonName(t *tree, dir string) string {
	manifest := t.document(dir, "pyproject.toml")
	return cmp.Or(manifest.text("project.name"), manifest.text("tool.poetry.name"))
}

func pythonMembers(t *tree, dir string) []string {
	root, _ := t.above(dir, "uv.lock")
	return t.expand(root, t.document(root, "pyproject.toml").strings("tool.uv.workspace.members"))
}

// isPythonProject wants more than a requirements file, which the documentation
// of any project may have. At the root, Python tests are enough.
func isPythonProject(t *tree, dir string) bool {
	if oneOf(path.Base(dir), "test tests doc docs") {
		return false
	}
	if t.has(dir, "setup.py", "pytest.ini", "manage.py") {
		return true
	}
	if t.has(dir, "pyproject.toml") {
		manifest := t.document(dir, "pyproject.toml")
		// Of a malformed file, pytest will say what is wrong with it.
		malformed := manifest == nil && strings.TrimSpace(t.text(dir, "pyproject.toml")) != ""
		if malformed || manifest.has("project", "tool.poetry", "tool.pytest") {
			return true
		}
	}
	if dir != "." && !t.has(dir, "pyproject.toml", "setup.cfg", "requirements.txt") {
		return false
	}
	for _, folder := range []string{dir, path.Join(dir, "tests"), path.Join(dir, "test")} {
		for _, entry := range t.list(folder) {
			if path.Ext(entry.Name()) == ".py" && (folder != dir || hasTestName(entry.Name())) {
				return true
			}
		}
	}
	return t.has(dir, "requirements.txt") && t.hasSuffix(dir, ".py")
}

func usesUV(t *tree, dir string, manifest document) bool {
	root, locked := t.above(dir, "uv.lock")
	if !locked || manifest == nil {
		return false
	}
	return root == dir || t.document(root, "pyproject.toml").has("tool.uv.workspace")
}

func uvSetup(manifest document, builds bool) string {
	sync := "uv sync --frozen --inexact"
	if name := manifest.text("project.name"); builds && name != "" {
		sync += " --reinstall-package " + Quote(name) // uv builds again only for a new manifest
	}
	for group := range strings.FieldsSeq(testGroups) {
		if manifest.has("project.optional-dependencies." + group) {
			sync += " --extra " + group
		}
		if manifest.has("dependency-groups." + group) {
			sync += " --group " + group
		}
	}
	return pythonTool("uv") + " && " + sync + " && uv pip install -q --python " + venvPath + " pytest"
}

// poetrySetup lets Poetry keep its environment, which is under HOME, and links
// it to the folder that is on PATH.
func poetrySetup(t *tree, dir string) string {
	setup := pythonTool("poetry") + " && poetry install -n --no-root && { poetry install -n --only-root || true; }"
	if !t.has(dir, "poetry.lock") {
		setup += " && rm -f poetry.lock"
	}
	return setup + " && poetry run python -m pip install -q pytest && " + linkEnvironment(`"$(poetry env info --path)"`)
}

func pipSetup(t *tree, dir string, manifest document) string {
	arguments := append([]string{"pytest"}, taskRequirements(t, dir, manifest)...)
	for _, name := range requirementFiles(t, dir) {
		arguments = append(arguments, "-r", name)
	}
	var extras []string
	requirements := manifest.strings("project.dependencies")
	legacy := t.text(dir, "setup.py") + t.text(dir, "setup.cfg")
	for group := range strings.FieldsSeq(testGroups) {
		optional := manifest.strings("project.optional-dependencies." + group)
		if optional != nil || namesExtra(legacy, group) {
			extras = append(extras, group)
		}
		requirements = append(requirements, optional...)
		arguments = append(arguments, manifest.strings("dependency-groups."+group)...)
	}
	cleanup := ""
	if isInstallable(t, dir, manifest) {
		target := "."
		if extras != nil {
			target += "[" + strings.Join(extras, ",") + "]"
		}
		arguments = append(arguments, "-e", target)
		cleanup = removeEggInfo(t, dir)
	} else {
		arguments = append(arguments, requirements...)
	}
	for i, argument := range arguments {
		arguments[i] = Quote(argument)
	}
	return ensureVenv() + " && " + venvPath + "/bin/python -m pip install -q " + strings.Join(arguments, " ") + cleanup
}

func ensureVenv() string { return "{ " + makeVenv(venvPath) + "; }" }

// isInstallable is false for an application, whose pyproject.toml lists dependencies but often cannot be built.
func isInstallable(t *tree, dir string, manifest document) bool {
	return t.has(dir, "setup.py") || manifest.has("build-system") || (manifest.has("project") && t.has(dir, "src"))
}

func namesExtra(setup, extra string) bool {
	return strings.Contains(setup, "extras_require") && slices.ContainsFunc(
		[]string{`"` + extra + `":`, `'` + extra + `':`, "\n" + extra + " =", "\n" + extra + "="},
		func(form string) bool { return strings.Contains(setup, form) })
}

func requirementFiles(t *tree, dir string) []string {
	names := []string{"requirements.txt", "requirements/base.txt"}
	for group := range strings.FieldsSeq(testGroups) {
		names = append(names, "requirements-"+group+".txt", "requirements_"+group+".txt", group+"-requirements.txt",
			group+"_requirements.txt", "requirements/"+group+".txt", group+"/requirements.txt")
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return !t.has(path.Join(dir, path.Dir(name)), path.Base(name))
	})
}

// removeEggInfo deletes what setuptools leaves beside an editable package,
// unless the repository tracks it.
func removeEggInfo(t *tree, dir string) string {
	if t.hasSuffix(dir, ".egg-info") || t.hasSuffix(path.Join(dir, "src"), ".egg-info") {
		return ""
	}
	return " && rm -rf ./*.egg-info src/*.egg-info"
}

// pythonTool installs a missing program apart from the project's packages.
func pythonTool(name string) string {
	// PDM's own ranges admit releases of its dependencies that break it.
	distribution := cmp.Or(map[string]string{"just": "rust-just", "pdm": "pdm[locked]"}[name], name)
	home := `"$HOME/.resolver/` + name + `"`
	bin := `"$HOME/` + toolsBin + `"`
	programs := cmp.Or(map[string]string{"uv": "{uv,uvx}"}[name], name)
	install := strings.Join([]string{
		"python3 -m venv " + home,
		home + "/bin/pip install -q " + Quote(distribution),
		"mkdir -p " + bin,
		"ln -sf " + home + "/bin/" + programs + " " + bin,
		"hash -r",
	}, " && ")
	return "{ " + name + " --version >/dev/null 2>&1 || { " + install + "; }; }"
}

// pythonOutputFolders knows a folder of wheels, and the one to which setuptools copies a package's files.
func pythonOutputFolders(name string, tracked func(string) bool) []string {
	var folders []string
	if path.Ext(name) == ".whl" {
		folders = append(folders, path.Dir(name))
	}
	root, file, found := strings.Cut("/"+name, "/build/lib/")
	if found && (tracked(path.Join(".", root, file)) || tracked(path.Join(".", root, "src", file))) {
		folders = append(folders, path.Join(".", root, "build/lib"))
	}
	return folders
}
