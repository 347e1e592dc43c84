package repomap

import (
	"iter"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const maxPlaces = 6

// place is a file, and a line of it unless that is zero.
type place struct {
	path string
	line int
}

// reference matches a file's name with the line that follows it in the traces of
// Go, Python, Node, Java, Rust and C#, or in a link to GitHub.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\pL\pN_@+./\\-]*[\pL\pN_]\.[A-Za-z]\w{0,9})(?:(?::|", line |:line |#L|\()(\d{1,7}))?`)
})

// find returns the places that text names, those with a line first.
func (x *index) find(text string) []place {
	var places []place
	resolved := map[string]string{}
	for _, match := range reference().FindAllStringSubmatch(text, -1) {
		file, known := resolved[match[1]]
		if !known {
			file = x.resolve(strings.ReplaceAll(match[1], `\`, "/"))
			resolved[match[1]] = file
		}
		if line, _ := strconv.Atoi(match[2]); file != "" {
			places = append(places, place{file, line})
		}
	}
	// Python prints the innermost call last, and the others print it first.
	if strings.Contains(text, "most recent call last") {
		slices.Reverse(places)
	}
	slices.SortStableFunc(places, func(a, b place) int { return min(b.line, 1) - min(a.line, 1) })
	var distinct []place
	for _, p := range places {
		covers := func(q place) bool {
			return q.path == p.path && (p.line == 0 || max(p.line-q.line, q.line-p.line) <= contextLines)
		}
		if len(distinct) < maxPlaces && !slices.ContainsFunc(distinct, covers) {
			distinct = append(distinct, p)
		}
	}
	return distinct
}

// resolve returns the file that shares the longest ending with a path from
// another machine, or "" if none does or several do.
func (x *index) resolve(written string) string {
	written = path.Clean(written)
	name := path.Base(written)
	files := x.byEnding(name)
	best := ""
	for ending := range endings(written) {
		sharing := files[ending]
		switch _, whole := slices.BinarySearch(sharing, ending); {
		case len(sharing) == 0:
			return best
		case whole:
			best = ending
		case ending == name && written != name: // a file of the same name in some library
		case len(sharing) == 1:
			best = sharing[0]
		default:
			best = ""
		}
	}
	return best
}

// byEnding returns the files with a name, sorted, by each ending of their paths.
func (x *index) byEnding(name string) map[string][]string {
	files, known := x.endings[name]
	if known {
		return files
	}
	files = map[string][]string{}
	for _, file := range slices.Sorted(slices.Values(x.byName[name])) {
		for ending := range endings(file) {
			files[ending] = append(files[ending], file)
		}
	}
	x.endings[name] = files
	return files
}

// endings yields "c", "b/c" and "a/b/c" for "a/b/c".
func endings(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start := len(file) - 1; start >= 0; start-- {
			if (start == 0 || file[start-1] == '/') && !yield(file[start:]) {
				return
			}
		}
	}
}
