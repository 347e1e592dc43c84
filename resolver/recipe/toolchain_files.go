package recipe

import (
	"cmp"
	"maps"
	"strings"
)

// minimumVersions are the ranges in manifests, outside which a package does not install.
func minimumVersions(t *tree) map[string]string {
	project := t.document("pyproject.toml")
	return withoutEmpty(map[string]string{
		"node":   t.document("package.json").text("engines.node"),
		"python": cmp.Or(project.text("project.requires-python"), project.text("tool.poetry.dependencies.python")),
		"go":     goMinimum(cmp.Or(t.text("go.work"), t.text("go.mod"))),
	})
}

// goMinimum reads the toolchain line, or else the go line. Go takes each as a lower bound.
func goMinimum(module string) string {
	lines := wordsByLine(module)
	version, named := strings.CutPrefix(lines["toolchain"], "go")
	if !named {
		version = lines["go"]
	}
	if version = versionBound().FindString(version); version == "" { // without an ending such as rc1
		return ""
	}
	return ">=" + version
}

// versionFiles reads the files that hold one version.
func versionFiles(t *tree) map[string]string {
	return withoutEmpty(map[string]string{
		"node":   cmp.Or(firstWord(t.text(".nvmrc")), firstWord(t.text(".node-version"))),
		"python": firstWord(t.text(".python-version")),
		"go":     firstWord(t.text(".go-version")),
		"java":   firstWord(t.text(".java-version")),
		"ruby":   firstWord(t.text(".ruby-version")),
		"bun":    firstWord(t.text(".bun-version")),
		"deno":   firstWord(t.text(".dvmrc")),
	})
}

func toolVersions(t *tree) map[string]string { return wordsByLine(t.text(".tool-versions")) }

var miseFiles = []string{".config/mise.toml", ".config/mise/config.toml", "mise.toml", ".mise.toml"}

func miseTools(t *tree) map[string]string {
	versions := map[string]string{}
	for _, name := range miseFiles {
		tools, _ := t.document(name).get("tools").(map[string]any)
		for tool, value := range tools {
			versions[tool] = miseVersion(value)
		}
	}
	return versions
}

// miseVersion reads a version, a table with one, or a list whose first is the default.
func miseVersion(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case map[string]any:
		return miseVersion(value["version"])
	case []any:
		if len(value) > 0 {
			return miseVersion(value[0])
		}
	}
	return ""
}

// enforcedVersions are those that rustup and the package managers switch to by themselves.
func enforcedVersions(t *tree) map[string]string {
	file := cmp.Or(t.text("rust-toolchain"), t.text("rust-toolchain.toml"))
	rustup := parseDocument("rust-toolchain.toml", file)
	versions := map[string]string{
		"rust":         rustup.text("toolchain.channel"),
		rustComponents: strings.Join(rustup.strings("toolchain.components"), ","),
		rustTargets:    strings.Join(rustup.strings("toolchain.targets"), ","),
	}
	if rustup == nil && !strings.Contains(file, "[") {
		versions["rust"] = firstWord(file)
	}
	// Corepack leaves npm alone, so CI does too.
	manager, version, _ := strings.Cut(t.document("package.json").text("packageManager"), "@")
	if oneOf(manager, "pnpm yarn bun") {
		versions[manager], _, _ = strings.Cut(version, "+")
	}
	return withoutEmpty(versions)
}

// malformedVersionFiles names the files whose versions would otherwise be dropped in silence.
func malformedVersionFiles(t *tree) map[string]string {
	var names []string
	for _, name := range append([]string{"rust-toolchain.toml"}, miseFiles...) {
		if firstWord(t.text(name)) != "" && t.document(name) == nil {
			names = append(names, name)
		}
	}
	return withoutEmpty(map[string]string{malformedFiles: strings.Join(names, ", ")})
}

func firstWord(content string) string {
	for line := range strings.Lines(content) {
		if words := wordsOf(line); len(words) > 0 {
			return words[0]
		}
	}
	return ""
}

// wordsByLine maps the first word of each line to the second.
func wordsByLine(content string) map[string]string {
	pairs := map[string]string{}
	for line := range strings.Lines(content) {
		if words := wordsOf(line); len(words) > 1 {
			pairs[words[0]] = words[1]
		}
	}
	return pairs
}

func wordsOf(line string) []string {
	line, _, _ = strings.Cut(line, "#")
	return strings.Fields(line)
}

func withoutEmpty(versions map[string]string) map[string]string {
	maps.DeleteFunc(versions, func(_, version string) bool { return version == "" })
	return versions
}
