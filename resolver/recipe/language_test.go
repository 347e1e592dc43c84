package recipe

import (
	"slices"
	"strings"
	"testing"
)

func TestKindsOfFile(t *testing.T) {
	t.Parallel()
	kinds := map[string]func(string) bool{
		"source": IsSource, "test": IsTest, "config": IsTestConfig, "fixture": IsFixture, "manifest": IsManifest,
		"lock": IsLockFile, "product": IsProductFile, "generated": IsGenerated, "cache": IsCacheFolder,
	}
	for name, want := range map[string]string{
		"a/b.go":                   "source",
		"test_a.go":                "source",
		"a/b_test.go":              "source test",
		"a/b.pb.go":                "source generated",
		"a/go.sum":                 "manifest lock",
		"a/vendor/modules.txt":     "manifest",
		"vendor/a/go.mod":          "",
		"testdata/go.mod":          "test fixture",
		"a/requirements/dev.txt":   "manifest",
		"requirements/a/notes.txt": "",
		"a/__pycache__":            "cache",
		"a/b.pyc":                  "product",
		"web/a.spec.ts":            "source test",
		"web/jest.config.js":       "source config",
		"web/jest.config.base.js":  "source",
		".cargo/config.toml":       "config",
		"config.toml":              "",
		"src/main/java/ATest.java": "source",
		"src/test/resources/a.xml": "test fixture",
		"a.bats":                   "source test",
		"Gemfile.lock":             "manifest lock",
	} {
		for kind, is := range kinds {
			if got := is(name); got != slices.Contains(strings.Fields(want), kind) {
				t.Errorf("%s is %s: got %t", name, kind, got)
			}
		}
	}
}

func TestEachExtensionHasOneLanguage(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, l := range languages {
		for _, extension := range l.extensions {
			if seen[extension] {
				t.Errorf("%s has two languages", extension)
			}
			seen[extension] = true
		}
	}
}
