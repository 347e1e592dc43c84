package proof

import (
	"path"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/filekind"
)

// isTestFile reports whether a file is a test or exists for tests: the files of
// a change that the "before" run takes.
func isTestFile(name string) bool {
	folders := "test tests __tests__ spec specs __snapshots__ __mocks__ e2e testFixtures integrationTest androidTest"
	isTestFolder := func(dir string) bool { return oneOf(dir, folders) || filekind.IsFixtureFolder(dir) }
	if slices.ContainsFunc(strings.Split(path.Dir(name), "/"), isTestFolder) {
		return true
	}
	base, extension := path.Base(name), path.Ext(name)
	stem := strings.TrimSuffix(base, extension)
	switch extension {
	case ".go":
		return strings.HasSuffix(stem, "_test")
	case ".bats", ".t", ".snap":
		return true
	case ".java", ".kt", ".scala", ".groovy":
		return !strings.Contains("/"+name, "/src/main/") && (strings.HasSuffix(stem, "Test") || strings.HasSuffix(stem, "Tests"))
	case ".json", ".toml", ".yml", ".yaml", ".txt", ".md":
		return false
	}
	return oneOf(stem, "test tests conftest") || strings.HasPrefix(stem, "test_") || strings.HasSuffix(stem, "_test") ||
		strings.HasSuffix(stem, "_spec") || strings.HasSuffix(stem, "_tests") || oneOf(path.Ext(stem), ".test .spec")
}

// isSource reports whether a file is code in a known language.
func isSource(name string) bool {
	return path.Ext(name) == ".bats" || slices.ContainsFunc(ecosystems(), func(e ecosystem) bool { return e.owns(name) })
}

// AffectSetup reports whether a change to these paths calls for set-up to run again.
func AffectSetup(paths []string) bool { return slices.ContainsFunc(paths, isManifest) }

// isManifest reports whether a file decides what set-up installs.
func isManifest(name string) bool {
	dir, base := path.Dir(name), path.Base(name)
	if outsideData(dir) != dir {
		return name == path.Join(outsideData(dir), "vendor/modules.txt")
	}
	if path.Ext(base) == ".txt" {
		return strings.Contains(base, "requirements") || strings.HasPrefix(base, "constraints") || path.Base(dir) == "requirements"
	}
	return filekind.IsLockFile(base) || oneOf(base, `go.mod go.work
		pyproject.toml setup.py setup.cfg Pipfile
		package.json pnpm-workspace.yaml .npmrc .yarnrc.yml
		Cargo.toml
		pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts libs.versions.toml
		Gemfile composer.json`)
}

// isTestConfig reports whether a file exists to say which tests run, and how.
func isTestConfig(name string) bool {
	base := path.Base(name)
	if dir := path.Dir(name); outsideData(dir) != dir {
		return false
	}
	return oneOf(base, "pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py junit-platform.properties testng.xml nextest.toml maven.config") ||
		oneOf(strings.TrimSuffix(base, path.Ext(base)), "jest.config jest.setup vitest.config vitest.setup vitest.workspace .mocharc karma.conf ava.config playwright.config") ||
		strings.HasSuffix(name, ".cargo/config.toml") || oneOf(name, ".openhands/setup.sh .openhands/pre-commit.sh")
}
