package main

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// Each archive starts with the issue. Its files are the repository, but for
// hidden/, the reference test and the script that runs it, and fix/, a solution.
//
//go:embed bugs/*.txtar
var archives embed.FS

type bug struct {
	name, title, body  string
	files, hidden, fix map[string]string
}

// loadBugs returns the bugs with these names, or all.
func loadBugs(names []string) ([]bug, error) {
	paths, err := fs.Glob(archives, "bugs/*.txtar")
	if err != nil {
		return nil, err
	}
	var all []string
	for _, each := range paths {
		all = append(all, strings.TrimSuffix(path.Base(each), ".txtar"))
	}
	if len(names) == 0 {
		names = all
	}
	var bugs []bug
	for _, name := range names {
		data, err := archives.ReadFile("bugs/" + name + ".txtar")
		if err != nil {
			return nil, fmt.Errorf("there is no bug %q: choose from %s", name, strings.Join(all, ", "))
		}
		bugs = append(bugs, newBug(name, txtar.Parse(data)))
	}
	return bugs, nil
}

func newBug(name string, archive *txtar.Archive) bug {
	b := bug{name: name, files: map[string]string{}, hidden: map[string]string{}, fix: map[string]string{}}
	b.title, b.body, _ = strings.Cut(string(archive.Comment), "\n")
	for _, file := range archive.Files {
		if rest, ok := strings.CutPrefix(file.Name, "hidden/"); ok {
			b.hidden[rest] = string(file.Data)
		} else if rest, ok := strings.CutPrefix(file.Name, "fix/"); ok {
			b.fix[rest] = string(file.Data)
		} else {
			b.files[file.Name] = string(file.Data)
		}
	}
	return b
}
