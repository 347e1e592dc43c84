package worktree

import (
	"io"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// productRules recognise what builds and tests leave behind. They judge only new
// files, and yield to a base tree that keeps such things on purpose. An object
// that cannot be read matches nothing, and fails the export later.
type productRules struct {
	objects *git.Objects
	base    plumbing.Hash
	// marked holds the folders in which a tool has left its mark. A name that
	// people use too, such as build or dist, says nothing.
	marked map[string]bool
}

// mark looks for tools' marks among new files.
func (p productRules) mark(names, deleted []string) {
	tracked := func(name string) bool { return p.has(name) && !slices.Contains(deleted, name) }
	for _, name := range names {
		for _, dir := range recipe.OutputFolders(name, tracked) {
			p.marked[dir] = true
		}
	}
}

// match returns the cache or build product that a new path is, or lies in. A
// folder's path ends with a slash.
func (p productRules) match(name string) (string, bool) {
	for _, dir := range slices.Backward(git.ParentDirs(name)) {
		if p.isProductFolder(dir) && !p.has(dir) {
			return dir + "/", true
		}
	}
	return name, recipe.IsProductFile(path.Base(name)) && !recipe.IsFixture(name) && !p.hasSiblingLike(name)
}

func (p productRules) isProductFolder(dir string) bool {
	if recipe.IsCacheFolder(dir) {
		return true
	}
	return (p.marked[dir] || recipe.IsInstallFolder(dir)) && !recipe.IsFixture(dir)
}

// isProgram reports whether a new file is a compiled program, such as `go build` leaves.
func (p productRules) isProgram(name string, file git.Node) bool {
	if file.Mode != filemode.Executable || recipe.IsFixture(name) {
		return false
	}
	blob, err := p.objects.Open(file.ID)
	if err != nil {
		return false
	}
	defer blob.Close()
	magic, _ := io.ReadAll(io.LimitReader(blob, 4))
	return string(magic) == "\x7fELF" || string(magic) == "\xcf\xfa\xed\xfe"
}

func (p productRules) has(name string) bool {
	found, _ := p.objects.Lookup(p.base, name)
	return found.Exists()
}

// hasSiblingLike reports whether the base keeps compiled files of this kind in this folder.
func (p productRules) hasSiblingLike(name string) bool {
	extension := path.Ext(name)
	dir, _ := p.objects.Resolve(p.base, path.Dir(name))
	if !dir.Node.IsDir() || !recipe.IsProductFile("any"+extension) {
		return false
	}
	entries, _ := p.objects.Entries(dir.Node.ID)
	return slices.ContainsFunc(entries, func(entry object.TreeEntry) bool { return path.Ext(entry.Name) == extension })
}
