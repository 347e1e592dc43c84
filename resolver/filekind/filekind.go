// Package filekind tells from a path what a file of a repository is for.
package filekind

import (
	"path"
	"slices"
	"strings"
)

// IsFixtureFolder reports whether folders of this name hold data for tests.
func IsFixtureFolder(name string) bool {
	return name == "testdata" || name == "fixtures" || name == "__fixtures__"
}

// IsFixture reports whether a path lies in a folder of data for tests.
func IsFixture(name string) bool {
	folders := strings.Split(path.Dir(name), "/")
	return slices.ContainsFunc(folders, IsFixtureFolder) || strings.Contains("/"+name, "/test/resources/")
}

// IsLockFile reports whether a file pins the versions of dependencies.
func IsLockFile(name string) bool {
	switch path.Base(name) {
	case "go.sum", "go.work.sum", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml",
		"packages.lock.json", "Package.resolved", ".terraform.lock.hcl":
		return true
	}
	return path.Ext(name) == ".lock" || path.Ext(name) == ".lockfile"
}
