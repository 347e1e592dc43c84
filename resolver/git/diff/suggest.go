package diff

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/issueresolver/issue-resolver/resolver/git"
)

// maxSuggestionBytes bounds one file's suggestions, below GitHub's limit for a comment.
const maxSuggestionBytes = 60_000

// Suggestion replaces the lines First to Last of a file in a pull request's head.
type Suggestion struct {
	Path        string
	First, Last int
	Lines       []string // none deletes
}

// Suggestions turns a change to a pull request's head into one suggestion a
// hunk. A file is suggested only if all its hunks lie inside the pull request's
// diff and accepting them gives exactly the changed file; the others are named in rest.
func Suggestions(
	ctx context.Context, r *git.Repository, change git.Change, pull Diff,
) (suggestions []Suggestion, rest []string, err error) {
	head, err := r.Objects().TreeOf(change.Base)
	if err != nil {
		return nil, nil, err
	}
	err = eachPatch(ctx, r, change, 0, func(file git.FileChange, hunks []Hunk, size int) error {
		var found []Suggestion
		if file.Status == git.Modified && file.Mode == file.OldMode && size <= maxSuggestionBytes {
			lines, err := plainLines(r.Objects(), head, file.Path)
			if err != nil {
				return err
			}
			found = suggestHunks(file.Path, lines, hunks, pull)
		}
		suggestions = append(suggestions, found...)
		if len(found) == 0 {
			rest = append(rest, file.Path)
		}
		return nil
	})
	return suggestions, rest, err
}

// plainLines returns a file's lines, or none if it is a link, a submodule or in LFS.
func plainLines(objects *git.Objects, tree plumbing.Hash, path string) ([]string, error) {
	file, err := objects.Leaf(tree, path)
	if err != nil || !file.IsFile() {
		return nil, err
	}
	content, err := objects.Blob(file.ID)
	if git.IsLFSPointer(content) || len(content) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(content), "\n"), "\n"), err
}

func suggestHunks(path string, lines []string, hunks []Hunk, pull Diff) (suggestions []Suggestion) {
	taken := 0 // the last line that a suggestion covers
	fits := func(first, last int) bool {
		return taken < first && last <= len(lines) && pull.Anchors(path, first, last)
	}
	for _, hunk := range hunks {
		added, exact := addedLines(hunk)
		s := Suggestion{path, hunk.OldStart, hunk.OldStart + hunk.OldLines - 1, added}
		// A suggestion must cover a line, so an insertion takes in a neighbour.
		switch at := hunk.OldStart; {
		case hunk.OldLines > 0:
		case fits(at, at):
			s.Last, s.Lines = at, append([]string{lines[at-1]}, added...)
		case fits(at+1, at+1):
			s.First, s.Last, s.Lines = at+1, at+1, append(added, lines[at])
		}
		// A comment cannot carry carriage returns or bytes that are not UTF-8.
		text := strings.Join(s.Lines, "\n")
		if !exact || !fits(s.First, s.Last) || strings.Contains(text, "\r") || !utf8.ValidString(text) {
			return nil
		}
		suggestions, taken = append(suggestions, s), s.Last
	}
	return suggestions
}

// addedLines is not exact where the hunk changes how the file or its lines end.
func addedLines(hunk Hunk) (added []string, exact bool) {
	unended := map[byte]bool{}
	for _, line := range hunk.Lines {
		if strings.HasSuffix(line.Text, "\r") {
			return nil, false
		}
		unended[line.Kind] = line.NoNewline
		if line.Kind == '+' {
			added = append(added, line.Text)
		}
	}
	return added, unended['+'] == unended['-']
}
