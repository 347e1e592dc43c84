package recipe

import (
	"path"
	"reflect"
	"slices"
	"strings"
)

// manifest is a kind of file that decides what set-up installs.
type manifest struct {
	files []string
	// dependencyKeys and testKeys are the dotted keys, in JSON or TOML, that choose dependencies and tests.
	// Without dependencyKeys, every change counts as one of dependencies.
	dependencyKeys, testKeys []string
	// scriptsKey names a table of scripts, of which those with "test" in their name choose tests.
	scriptsKey string
	// testWords mark the lines that choose or excuse tests, in a file that is not parsed.
	testWords []string
}

func manifestOf(name string) (manifest, bool) {
	for _, l := range languages {
		for _, m := range l.manifests {
			if matches(name, m.files...) {
				return m, true
			}
		}
	}
	return manifest{}, false
}

// IsLockFile reports whether a file pins the versions of dependencies.
func IsLockFile(name string) bool {
	return listed(name, func(l language) []string { return l.lockFiles })
}

// IsManifest reports whether a file decides what set-up installs.
func IsManifest(name string) bool {
	dir := path.Dir(name)
	if outside := outsideData(dir); outside != dir {
		isIndex := func(l language) bool { return name == path.Join(outside, l.vendorIndex) }
		return slices.ContainsFunc(languages, isIndex)
	}
	_, found := manifestOf(name)
	return found || IsLockFile(name)
}

// AffectSetup reports whether a change to these paths calls for set-up to run again.
func AffectSetup(paths []string) bool { return slices.ContainsFunc(paths, IsManifest) }

// CompareManifest reports whether an edit to a manifest changes the dependencies, and which tests run.
// A new version number or description does neither.
func CompareManifest(name, before, after string) (dependencies, tests bool) {
	m, _ := manifestOf(name)
	if m.dependencyKeys == nil {
		return true, !slices.Equal(m.testLines(before), m.testLines(after))
	}
	old, changed := parseDocument(name, before), parseDocument(name, after)
	differs := func(key string) bool { return !reflect.DeepEqual(old.get(key), changed.get(key)) }
	dependencies = slices.ContainsFunc(m.dependencyKeys, differs)
	tests = slices.ContainsFunc(m.testKeys, differs) || !reflect.DeepEqual(m.testScripts(old), m.testScripts(changed))
	return dependencies, tests
}

func (m manifest) testScripts(parsed document) map[string]any {
	scripts, _ := parsed.get(m.scriptsKey).(map[string]any)
	found := map[string]any{}
	for name, script := range scripts {
		if strings.Contains(name, "test") {
			found[name] = script
		}
	}
	return found
}

func (m manifest) testLines(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		return !slices.ContainsFunc(m.testWords, func(word string) bool { return strings.Contains(line, word) })
	})
}
