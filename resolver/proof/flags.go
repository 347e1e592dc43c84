package proof

import (
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"
)

// flags reads the change for what could have bought its result.
func (p *prover) flags() []Flag {
	var flags []Flag
	var tests []testFileChange
	for _, name := range slices.Sorted(slices.Values(p.Paths)) {
		flags = append(flags, p.configFlags(name)...)
		if !isManifest(name) && (isTestFile(name) || path.Ext(name) == ".rs") {
			_, err := fs.Stat(p.Changed, name)
			tests = append(tests, readTestFile(name, p.base.text(name), p.changed.text(name), err != nil))
		}
	}
	return append(testFlags(tests), flags...)
}

func (p *prover) configFlags(name string) []Flag {
	dependencies, config := isManifest(name), isTestConfig(name)
	if dependencies {
		dependencies, config = p.manifestChanges(name)
	}
	if oneOf(path.Base(name), "Makefile makefile GNUmakefile") && strings.Contains(p.Check+"\n"+p.TestCommand, "make ") {
		config = true
	}
	var flags []Flag
	if dependencies {
		flags = append(flags, Flag{Dependencies, name, "dependencies changed"})
	}
	if config {
		flags = append(flags, Flag{TestConfig, name, "the test configuration changed"})
	}
	return flags
}

// manifestChanges tells apart the jobs of a file that has several, so that a new
// version number or description raises no flag.
func (p *prover) manifestChanges(name string) (dependencies, config bool) {
	var dependencyKeys, configKeys string
	switch path.Base(name) {
	case "package.json":
		dependencyKeys = `dependencies devDependencies optionalDependencies peerDependencies overrides resolutions pnpm
			packageManager workspaces scripts.preinstall scripts.install scripts.postinstall scripts.prepare`
		configKeys = "jest mocha ava"
	case "pyproject.toml":
		dependencyKeys = `build-system project.dependencies project.optional-dependencies dependency-groups tool.uv
			tool.poetry.dependencies tool.poetry.dev-dependencies tool.poetry.group tool.poetry.source`
		configKeys = "tool.pytest tool.tox"
	case "Cargo.toml":
		dependencyKeys = "dependencies dev-dependencies build-dependencies target patch replace workspace.dependencies"
		configKeys = "test lib.test lib.doctest lib.harness package.autotests features.default workspace.members workspace.exclude profile.test"
	case "setup.cfg", "pom.xml", "build.gradle", "build.gradle.kts":
		return true, !slices.Equal(testSettings(p.base.text(name)), testSettings(p.changed.text(name)))
	default:
		return true, false
	}
	before, after := p.base.document(name), p.changed.document(name)
	differs := func(key string) bool { return !reflect.DeepEqual(before.get(key), after.get(key)) }
	return slices.ContainsFunc(strings.Fields(dependencyKeys), differs),
		slices.ContainsFunc(strings.Fields(configKeys), differs) || !reflect.DeepEqual(testScripts(before), testScripts(after))
}

func testScripts(manifest document) map[string]any {
	scripts, _ := manifest.get("scripts").(map[string]any)
	found := map[string]any{}
	for name, script := range scripts {
		if strings.Contains(name, "test") {
			found[name] = script
		}
	}
	return found
}

// testSettings returns the lines of a build file that choose or excuse tests.
func testSettings(text string) []string {
	markers := strings.Fields("skipTests test.skip testFailureIgnore ignoreFailures <exclude> <include> excludeTest includeTest excludeTags addopts testpaths")
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		return !slices.ContainsFunc(markers, func(marker string) bool { return strings.Contains(line, marker) })
	})
}
