package repomap

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
)

const outlineBytes, lineBytes = 2500, 800

// outline gives a line to the root, to the folders that the text points into,
// and then to as many others as fit, the shallowest first.
func (x *index) outline(places []place) string {
	queue := []string{"."}
	for _, p := range places {
		queue = append(queue, path.Dir(p.path))
	}
	lines, left := map[string]string{}, outlineBytes
	for i := 0; i < len(queue) && left > 40; i++ {
		dir := queue[i]
		if _, listed := lines[dir]; listed {
			continue
		}
		line := x.line(dir)
		if len(line) >= left {
			continue
		}
		lines[dir], left = line, left-len(line)-1
		for _, name := range x.folders[dir].folders {
			if !isUninformative(name) {
				queue = append(queue, x.throughChain(path.Join(dir, name)))
			}
		}
	}
	var ordered []string
	for _, dir := range slices.Sorted(maps.Keys(lines)) {
		ordered = append(ordered, lines[dir])
	}
	return strings.Join(ordered, "\n")
}

// line lists a folder's folders, with the number of files in each, and its files.
func (x *index) line(dir string) string {
	var names []string
	for _, name := range x.folders[dir].folders {
		end := x.throughChain(path.Join(dir, name))
		names = append(names, fmt.Sprintf("%s/(%d)", strings.TrimPrefix(end, dir+"/"), x.folders[end].total))
	}
	names = append(names, x.folders[dir].files...)
	line := dir + "/:"
	for i, name := range names {
		if len(line)+len(name) > lineBytes {
			line += fmt.Sprintf(" and %d more", len(names)-i)
			break
		}
		line += " " + name
	}
	return text.Line(line, 2*lineBytes)
}

// throughChain skips the folders that hold only one folder, as in src/main/java.
func (x *index) throughChain(dir string) string {
	for here := x.folders[dir]; len(here.files) == 0 && len(here.folders) == 1; here = x.folders[dir] {
		dir = path.Join(dir, here.folders[0])
	}
	return dir
}

func isUninformative(name string) bool {
	return strings.HasPrefix(name, ".") ||
		slices.Contains([]string{"vendor", "node_modules", "third_party", "testdata"}, name)
}
