package checkout

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// productRules recognise what builds and tests leave behind. They judge only new
// files, and yield to a base tree that keeps such things on purpose. An object
// that cannot be read matches nothing, and fails the export later.
type productRules struct {
	objects *objectStore
	base    plumbing.Hash
}

// match returns the cache or build product that a new file is, or lies in.
func (p productRules) match(name string) (string, bool) {
	for _, dir := range slices.Backward(parents(name)) {
		if p.isProductFolder(dir) && !p.has(dir) {
			return dir + "/", true
		}
	}
	return name, isProductFile(path.Base(name)) && !isFixture(name) && !p.hasSiblingLike(name)
}

func (p productRules) isProductFolder(dir string) bool {
	beside := func(manifests ...string) bool {
		return slices.ContainsFunc(manifests, func(name string) bool { return p.has(path.Join(path.Dir(dir), name)) })
	}
	switch name := path.Base(dir); name {
	case "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".eggs",
		".gradle", ".nyc_output", ".next", ".turbo", ".parcel-cache", ".ipynb_checkpoints", "CMakeFiles":
		return true
	case "node_modules", ".venv", "htmlcov":
		return !isFixture(dir)
	case "venv":
		return beside("pyproject.toml", "setup.py", "requirements.txt")
	case "target":
		return beside("Cargo.toml", "pom.xml", "build.sbt")
	case "build":
		return beside("build.gradle", "build.gradle.kts", "pyproject.toml", "setup.py", "CMakeLists.txt")
	case "dist":
		return beside("package.json", "pyproject.toml", "setup.py")
	case "coverage":
		return beside("package.json")
	default:
		return strings.HasSuffix(name, ".egg-info") && !isFixture(dir)
	}
}

func isProductFile(name string) bool {
	switch name {
	case ".coverage", "coverage.out", "cover.out", "coverage.xml", "lcov.info", ".eslintcache", ".DS_Store", "nohup.out", "npm-debug.log", "yarn-error.log":
		return true
	}
	switch path.Ext(name) {
	case ".pyc", ".pyo", ".class", ".o", ".gcda", ".gcno", ".profraw", ".tsbuildinfo":
		return true
	}
	return strings.HasPrefix(name, ".coverage.")
}

// isProgram reports whether a new file is a compiled program, such as `go build` leaves.
func (p productRules) isProgram(name string, file node) bool {
	if file.mode != filemode.Executable || isFixture(name) {
		return false
	}
	content, _ := p.objects.blob(file.id)
	return bytes.HasPrefix(content, []byte("\x7fELF")) || bytes.HasPrefix(content, []byte("\xcf\xfa\xed\xfe"))
}

func isFixture(name string) bool {
	return containsAny("/"+name, "/testdata/", "/fixtures/", "/__fixtures__/", "/test/resources/")
}

func (p productRules) has(name string) bool {
	found, _ := p.objects.lookup(p.base, name)
	return found.exists()
}

// hasSiblingLike reports whether the base keeps compiled files of this kind in this folder.
func (p productRules) hasSiblingLike(name string) bool {
	extension := path.Ext(name)
	dir, _ := p.objects.resolve(p.base, path.Dir(name))
	if !dir.node.isDir() || !isProductFile("any"+extension) {
		return false
	}
	entries, _ := p.objects.entries(dir.node.id)
	return slices.ContainsFunc(entries, func(entry object.TreeEntry) bool { return path.Ext(entry.Name) == extension })
}
