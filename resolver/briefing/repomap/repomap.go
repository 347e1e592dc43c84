// Package repomap saves a model its first steps: it outlines a repository and
// quotes the code that a text's paths and stack traces point at.
package repomap

import (
	"io/fs"
	"path"
)

// maxFiles bounds the walk. Past it, the outline counts only what was seen.
const maxFiles = 200_000

// Map is an outline and some excerpts, in about 2.5 kB and 8 kB at most.
type Map struct {
	Outline  string
	Excerpts []Excerpt
}

// Of maps a tree for someone who has read text.
func Of(tree fs.FS, text string) Map {
	index := index{
		folders: map[string]*folder{},
		byName:  map[string][]string{},
		endings: map[string]map[string][]string{},
	}
	index.walk(tree, ".")
	places := index.find(text)
	return Map{Outline: index.outline(places), Excerpts: quote(tree, places)}
}

type folder struct {
	files, folders []string
	total          int // files at any depth
}

type index struct {
	folders map[string]*folder
	byName  map[string][]string
	endings map[string]map[string][]string // by name, for those that a text has named
	seen    int
}

func (x *index) walk(tree fs.FS, dir string) int {
	here := &folder{}
	x.folders[dir] = here
	entries, _ := fs.ReadDir(tree, dir) // a folder that cannot be read is shown empty
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() {
			here.files = append(here.files, name)
			x.byName[name] = append(x.byName[name], path.Join(dir, name))
			here.total++
			x.seen++
		} else if x.seen < maxFiles {
			here.folders = append(here.folders, name)
			here.total += x.walk(tree, path.Join(dir, name))
		}
	}
	return here.total
}
