package proof

import (
	"path"
	"slices"
	"strings"
)

const (
	venvPath = `"$HOME/` + venv + `"`
	// testGroups are the usual names of the extras and groups that tests need.
	testGroups = "test tests testing dev"
)

func pythonProject(t *tree, dir string) (project, bool) {
	if !isPythonProject(t, dir) {
		return project{}, false
	}
	manifest := t.document(dir, "pyproject.toml")
	check := "python -m pytest --continue-on-collection-errors"
	if t.has(dir, "manage.py") && !t.has(dir, "pytest.ini", "conftest.py") && manifest.get("tool.pytest") == nil {
		check = "python manage.py test"
	}
	var p project
	switch {
	case usesUV(t, dir, manifest):
		p.setup = uvSetup(manifest) + removeEggInfo(t, dir)
		p.folders = map[string]string{"UV_PROJECT_ENVIRONMENT": venv}
	case t.has(dir, "poetry.lock") || manifest.get("tool.poetry") != nil:
		p.setup, check = poetrySetup(t, dir), "poetry run "+check
	default:
		p.setup = pipSetup(t, dir, manifest)
	}
	p.setup, p.check = inFolder(dir, p.setup), inFolder(dir, check)
	return p, true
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
		if malformed || manifest.get("project") != nil || manifest.get("tool.poetry") != nil || manifest.get("tool.pytest") != nil {
			return true
		}
	}
	if dir != "." && !t.has(dir, "pyproject.toml", "setup.cfg", "requirements.txt") {
		return false
	}
	for _, folder := range []string{dir, path.Join(dir, "tests"), path.Join(dir, "test")} {
		for _, entry := range t.list(folder) {
			if path.Ext(entry.Name()) == ".py" && isTestFile(path.Join(below(dir, folder+"/"), entry.Name())) {
				return true
			}
		}
	}
	return t.has(dir, "requirements.txt") && t.hasSuffix(dir, ".py")
}

func usesUV(t *tree, dir string, manifest document) bool {
	root, locked := t.above(dir, "uv.lock")
	return locked && manifest != nil && (root == dir || t.document(root, "pyproject.toml").get("tool.uv.workspace") != nil)
}

func uvSetup(manifest document) string {
	sync := "uv sync --frozen --inexact"
	for group := range strings.FieldsSeq(testGroups) {
		if manifest.get("project.optional-dependencies."+group) != nil {
			sync += " --extra " + group
		}
		if manifest.get("dependency-groups."+group) != nil {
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
	return setup + ` && poetry run python -m pip install -q pytest && mkdir -p "$HOME/.resolver" && { [ -e ` + venvPath +
		` ] || ln -s "$(poetry env info --path)" ` + venvPath + "; }"
}

func pipSetup(t *tree, dir string, manifest document) string {
	arguments := []string{"pytest"}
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
	// An application's pyproject.toml lists dependencies but often cannot be built.
	if t.has(dir, "setup.py") || manifest.get("build-system") != nil || (manifest.get("project") != nil && t.has(dir, "src")) {
		arguments = append(arguments, "-e", choose(extras == nil, ".", ".["+strings.Join(extras, ",")+"]"))
		cleanup = removeEggInfo(t, dir)
	} else {
		arguments = append(arguments, requirements...)
	}
	for i, argument := range arguments {
		arguments[i] = quote(argument)
	}
	return "{ [ -e " + venvPath + " ] || python3 -m venv " + venvPath + "; } && " +
		venvPath + "/bin/python -m pip install -q " + strings.Join(arguments, " ") + cleanup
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
	return slices.DeleteFunc(names, func(name string) bool { return !t.has(path.Join(dir, path.Dir(name)), path.Base(name)) })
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
	home := `"$HOME/.resolver/` + name + `"`
	return "{ " + name + " --version >/dev/null 2>&1 || { python3 -m venv " + home + " && " + home + "/bin/pip install -q " + name +
		` && mkdir -p "$HOME/` + toolsBin + `" && ln -sf ` + home + "/bin/" + name + ` "$HOME/` + toolsBin + `" && hash -r; }; }`
}
