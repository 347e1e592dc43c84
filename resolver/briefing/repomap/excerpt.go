package repomap

import (
	"io/fs"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
)

const (
	excerptBytes   = 8000
	wholeFileBytes = 4000
	largestFile    = 2 << 20
	contextLines   = 15
)

// Excerpt is lines First to Last of a file.
type Excerpt struct {
	Path        string
	First, Last int
	Whole       bool
	Text        string
}

// quote gives small files whole, and of others the lines around each place.
func quote(tree fs.FS, places []place) []Excerpt {
	var excerpts []Excerpt
	left, whole := excerptBytes, map[string]bool{}
	for _, p := range places {
		if info, err := fs.Stat(tree, p.path); err != nil || info.Size() > largestFile || whole[p.path] {
			continue
		}
		data, err := fs.ReadFile(tree, p.path)
		source := text.Decode(data)
		if err != nil || source == "" || strings.Contains(source, "\x00") {
			continue
		}
		lines := strings.Split(strings.TrimSuffix(source, "\n"), "\n")
		excerpt := Excerpt{Path: p.path, First: 1, Last: len(lines), Whole: len(source) <= min(wholeFileBytes, left)}
		if !excerpt.Whole {
			if p.line == 0 || p.line > len(lines) {
				continue
			}
			excerpt.First, excerpt.Last = max(p.line-contextLines, 1), min(p.line+contextLines, len(lines))
		}
		excerpt.Text = strings.Join(lines[excerpt.First-1:excerpt.Last], "\n")
		if len(excerpt.Text) <= left {
			excerpts = append(excerpts, excerpt)
			left -= len(excerpt.Text)
			whole[p.path] = excerpt.Whole
		}
	}
	return excerpts
}
