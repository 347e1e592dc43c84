package checkout

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/issueresolver/issue-resolver/resolver/filekind"
)

// productRules recognise what builds and tests leave behind. They judge only new
// files, and yield to a base tree that keeps such things on purpose. An object
// that cannot be read matches nothing, and fails the export later.
type productRules struct {
	objects *objectStore
	base    plumbing.Hash
	// marked holds the folders in which a tool has left its mark. A name that
	// people use too, such as build or dist, says nothing.
	marked map[string]bool
}

// folderMarks are what tools put into the folder that they write to.
var folderMarks = []string{
	"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt",
	"maven-status/", "classes/java/", "classes/kotlin/", "tmp/compileJava/",
	"sort-arrow-sprite.png", // Istanbul's report
}

// mark looks for tools' marks among new files.
func (p productRules) mark(names, deleted []string) {
	for _, name := range names {
		for _, mark := range folderMarks {
			if dir, _, found := strings.Cut(name, "/"+mark); found {
				p.marked[dir] = true
			}
		}
		if path.Ext(name) == ".whl" {
			p.marked[path.Dir(name)] = true
		}
		// setuptools copies a package's files.
		if project, file, found := strings.Cut("/"+name, "/build/lib/"); found {
			for _, original := range []string{path.Join(".", project, file), path.Join(".", project, "src", file)} {
				if p.has(original) && !slices.Contains(deleted, original) {
					p.marked[path.Join(".", project, "build/lib")] = true
				}
			}
		}
	}
}

// match returns the cache or build product that a new path is, or lies in. A
// folder's path ends with a slash.
func (p productRules) match(name string) (string, bool) {
	for _, dir := range slices.Backward(parents(name)) {
		if p.isProductFolder(dir) && !p.has(dir) {
			return dir + "/", true
		}
	}
	return name, isProductFile(path.Base(name)) && !filekind.IsFixture(name) && !p.hasSiblingLike(name)
}

func (p productRules) isProductFolder(dir string) bool {
	switch path.Base(dir) {
	case "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".eggs",
		".gradle", ".nyc_output", ".next", ".turbo", ".parcel-cache", ".ipynb_checkpoints", "CMakeFiles":
		return true
	case "node_modules", ".venv":
		return !filekind.IsFixture(dir)
	}
	return (p.marked[dir] || path.Ext(dir) == ".egg-info") && !filekind.IsFixture(dir)
}

func isProductFile(name string) bool {
	patterns := []string{
		".coverage", ".coverage.*", "coverage.out", "cover.out", "coverage.xml", "lcov.info", "clover.xml",
		"coverage-final.json", "coverage-[0-9]*-[0-9]*.json",
		".eslintcache", ".DS_Store", "nohup.out", "npm-debug.log", "yarn-error.log",
		"*.pyc", "*.pyo", "*.class", "*.o", "*.gcda", "*.gcno", "*.profraw", "*.tsbuildinfo",
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are well formed
		return matched
	})
}

// isProgram reports whether a new file is a compiled program, such as `go build` leaves.
func (p productRules) isProgram(name string, file node) bool {
	if file.mode != filemode.Executable || filekind.IsFixture(name) {
		return false
	}
	content, _ := p.objects.blob(file.id)
	return bytes.HasPrefix(content, []byte("\x7fELF")) || bytes.HasPrefix(content, []byte("\xcf\xfa\xed\xfe"))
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
