package recipe

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// IsSource reports whether a file is code in a known language.
func IsSource(name string) bool { return languageOf(name).extensions != nil }

// IsTest reports whether a file is a test or exists for tests.
func IsTest(name string) bool {
	if slices.ContainsFunc(strings.Split(path.Dir(name), "/"), isTestFolder) {
		return true
	}
	if isTest := languageOf(name).isTest; isTest != nil {
		return isTest(name)
	}
	return hasTestName(name)
}

// hasTestName knows the names that most languages give to tests.
func hasTestName(name string) bool {
	extension := path.Ext(name)
	switch extension {
	case ".t", ".snap":
		return true
	case ".json", ".toml", ".yml", ".yaml", ".txt", ".md":
		return false
	}
	stem := strings.TrimSuffix(name, extension)
	return matches(stem, "test", "tests", "conftest", "test_*", "*_test", "*_tests", "*_spec", "*.test", "*.spec")
}

func isTestFolder(name string) bool {
	return oneOf(name, "test tests spec specs e2e") || isFixtureFolder(name) ||
		listed(name, func(l language) []string { return l.testFolders })
}

// IsCollected reports whether a runner would run the tests that a source file defines.
func IsCollected(name string) bool {
	return !languageOf(name).collectsByName || IsTest(path.Base(name))
}

// InlineTests matches the tests that a file of code holds itself.
// It is nil for a test file, and where the language has no such tests.
func InlineTests(name string) *regexp.Regexp {
	pattern := languageOf(name).inlineTests
	if pattern == nil || IsTest(name) {
		return nil
	}
	return pattern()
}

// IsTestConfig reports whether a file exists to say which tests run, and how.
func IsTestConfig(name string) bool {
	if dir := path.Dir(name); outsideData(dir) != dir {
		return false
	}
	stem := strings.TrimSuffix(name, path.Ext(name))
	return oneOf(name, ".openhands/setup.sh .openhands/pre-commit.sh") ||
		listed(name, func(l language) []string { return l.testConfigs }) ||
		listed(stem, func(l language) []string { return l.testConfigStems })
}

// IsFixture reports whether a path lies in a folder of data for tests.
func IsFixture(name string) bool {
	folders := strings.Split(path.Dir(name), "/")
	return slices.ContainsFunc(folders, isFixtureFolder) || strings.Contains("/"+name, "/test/resources/")
}

func isFixtureFolder(name string) bool { return oneOf(name, "testdata fixtures __fixtures__") }

// isDataFolder reports whether folders of this name hold fixtures or vendored code.
func isDataFolder(name string) bool {
	return isFixtureFolder(name) || listed(name, func(l language) []string { return l.vendorFolders })
}

// outsideData returns the part of dir above any folder of fixtures or vendored
// code, whose manifests describe no package of the repository.
func outsideData(dir string) string {
	names := strings.Split(dir, "/")
	if i := slices.IndexFunc(names, isDataFolder); i >= 0 {
		return path.Clean(path.Join(names[:i]...))
	}
	return dir
}
