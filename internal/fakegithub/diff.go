package fakegithub

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// comparison is a head measured from its merge base with a base.
type comparison struct {
	mergeBase string   // empty for unrelated histories
	commits   []Commit // oldest first
	files     []fileDiff
	conflicts *bool // worked out when first asked for
}

type fileDiff struct {
	path, oldPath, status, sha string
	additions, deletions       int
	lines                      []diffLine // from the first hunk header on; an index is GitHub's "position"
}

type diffLine struct {
	text        string
	left, right int // line numbers; 0 where the line is not on that side
	hunk        int // index of its hunk's header
}

// remember computes a fact about two commits once.
func remember[T any](facts *sync.Map, from, to string, compute func() T) T {
	fact, _ := facts.LoadOrStore([2]string{from, to}, sync.OnceValue(compute))
	return fact.(func() T)()
}

func (r *Repo) compare(base, head string) *comparison {
	return remember(&r.comparisons, base, head, func() *comparison {
		out, err := r.try("merge-base", base, head)
		if err != nil {
			return &comparison{}
		}
		mergeBase, commits := strings.TrimSpace(out), r.log(base+".."+head)
		slices.Reverse(commits)
		return &comparison{mergeBase: mergeBase, commits: commits, files: r.diff(mergeBase, head)}
	})
}

func (r *Repo) conflict(base, head string) bool {
	c := r.compare(base, head)
	if c.conflicts == nil {
		c.conflicts = new(false)
		if c.mergeBase != base {
			_, err := r.try("merge-tree", "--write-tree", base, head)
			*c.conflicts = err != nil
		}
	}
	return *c.conflicts
}

func (r *Repo) diff(from, to string) []fileDiff {
	if from == to {
		return nil
	}
	return remember(&r.diffs, from, to, func() []fileDiff {
		return parseDiff(r.git("diff-tree", "-r", "-M", "-z", "--raw", "--patch", from, to))
	})
}

// parseDiff reads git's NUL-separated list of files, and the patch after it.
func parseDiff(out string) []fileDiff {
	raw, patch, _ := strings.Cut(out, "\x00\x00")
	sections := strings.Split("\n"+strings.TrimSuffix(patch, "\n"), "\ndiff --git ")[1:]
	statuses := map[byte]string{'A': "added", 'D': "removed", 'M': "modified", 'R': "renamed", 'T': "changed"}
	var files []fileDiff
	for fields := splitNUL(raw); len(fields) > 0; fields, sections = fields[2:], sections[1:] {
		meta := strings.Fields(fields[0])
		f := fileDiff{status: statuses[meta[4][0]], sha: meta[3]}
		switch f.status {
		case "renamed":
			f.oldPath, fields = fields[1], fields[1:]
		case "removed":
			f.sha = meta[2]
		case "changed": // git shows a change of type as a deletion and an addition
			sections = sections[1:]
		}
		f.path = fields[1]
		f.readHunks(sections[0])
		files = append(files, f)
	}
	return files
}

func (f *fileDiff) readHunks(section string) {
	start := strings.Index(section, "\n@@ ")
	if start < 0 {
		return
	}
	var left, right, hunk int
	for i, text := range strings.Split(section[start+1:], "\n") {
		line := diffLine{text: text}
		switch text[0] {
		case '@':
			ranges := strings.Fields(text)
			must(fmt.Sscanf(ranges[1], "-%d", &left))
			must(fmt.Sscanf(ranges[2], "+%d", &right))
			hunk = i
		case '+':
			line.right, right, f.additions = right, right+1, f.additions+1
		case '-':
			line.left, left, f.deletions = left, left+1, f.deletions+1
		case ' ':
			line.left, line.right, left, right = left, right, left+1, right+1
		}
		line.hunk = hunk
		f.lines = append(f.lines, line)
	}
}

func joinLines(lines []diffLine) string {
	return strings.Join(each(lines, func(l diffLine) string { return l.text }), "\n")
}

// position finds a file line in the diff, or returns -1.
func (f *fileDiff) position(side string, line int) int {
	return slices.IndexFunc(f.lines, func(l diffLine) bool {
		return line > 0 && (side == "LEFT" && l.left == line || side == "RIGHT" && l.right == line)
	})
}

// follow returns where an old line is after the diff, or 0 if it is gone.
func (f *fileDiff) follow(line int) int {
	shift := 0
	for _, l := range f.lines {
		switch {
		case l.left == line:
			return l.right
		case l.left > line:
			return line + shift
		case l.left == 0 && l.right != 0:
			shift++
		case l.left != 0 && l.right == 0:
			shift--
		}
	}
	return line + shift
}

func findFile(files []fileDiff, path string) *fileDiff {
	for i := range files {
		if files[i].path == path {
			return &files[i]
		}
	}
	return nil
}

func (c *comparison) totals() (additions, deletions int) {
	for _, f := range c.files {
		additions, deletions = additions+f.additions, deletions+f.deletions
	}
	return additions, deletions
}
