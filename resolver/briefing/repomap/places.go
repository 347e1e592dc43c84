package repomap

import (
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
	parts := strings.Split(path.Clean(written), "/")
	best, bestScore := "", 0
	for _, candidate := range x.byName[parts[len(parts)-1]] {
		own, shared := strings.Split(candidate, "/"), 1
		for shared < min(len(own), len(parts)) && own[len(own)-1-shared] == parts[len(parts)-1-shared] {
			shared++
		}
		score := 2 * shared
		if shared == len(own) {
			score++
		} else if shared == 1 && len(parts) > 1 {
			continue // a file of the same name in some library
		}
		if score > bestScore {
			best, bestScore = candidate, score
		} else if score == bestScore {
			best = ""
		}
	}
	return best
}
