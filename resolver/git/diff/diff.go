// Package diff shows a change to a reader, in hunks, and turns one into review suggestions.
package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/git"
)

const (
	// DefaultMaxBytes is the budget of [Options] that name none.
	DefaultMaxBytes = 100 << 10
	// githubContext is the context of GitHub's diffs, which decides where comments may go.
	githubContext = 3
	numberWidth   = 6
	noNewlineNote = "\\ No newline at end of file\n"
)

// Reason says why a file is not shown.
type Reason string

// Why a diff lists a file without showing it.
const (
	ReasonLockFile   Reason = "a lock file"
	ReasonGenerated  Reason = "generated"
	ReasonBinary     Reason = "binary"
	ReasonOverBudget Reason = "too much to show"
)

// Options tunes a Diff.
type Options struct {
	// MaxBytes bounds the hunks that are shown, as Diff.Text prints them.
	MaxBytes int
	// Attributes is the commit whose linguist-generated attributes count. It is
	// the older side if empty, so that a change cannot hide files by marking them.
	Attributes string
}

// Diff is a change with its hunks. Every file is listed, and has its hunks'
// ranges whether or not it is shown.
type Diff struct {
	Files []File
}

// File is one file of a Diff.
type File struct {
	git.FileChange
	Hunks    []Hunk
	NotShown Reason // why the hunks have no lines
}

// Compare compares two commits or trees. For a pull request, from is the merge
// base. A file is shown whole if it fits in what the files before it left.
func Compare(ctx context.Context, r *git.Repository, from, to string, options Options) (Diff, error) {
	change, err := r.Compare(ctx, from, to)
	if err != nil || change.Empty() {
		return Diff{}, err
	}
	noise, err := newNoiseRules(ctx, r, change, cmp.Or(options.Attributes, from))
	if err != nil {
		return Diff{}, err
	}
	var diff Diff
	room := cmp.Or(options.MaxBytes, DefaultMaxBytes)
	err = eachPatch(ctx, r, change, githubContext, func(file git.FileChange, hunks []Hunk, size int) error {
		reason, err := noise.whyNotShown(file, size <= room)
		if reason == "" {
			room -= size
		} else {
			for i := range hunks {
				hunks[i].Lines = nil
			}
		}
		diff.Files = append(diff.Files, File{file, hunks, reason})
		return err
	})
	return diff, err
}

// Anchors reports whether a review comment may cover the lines first to last
// of a file's new version: they must lie in one hunk.
func (d Diff) Anchors(path string, first, last int) bool {
	i := slices.IndexFunc(d.Files, func(file File) bool { return file.Path == path })
	return i >= 0 && first <= last && slices.ContainsFunc(d.Files[i].Hunks, func(hunk Hunk) bool {
		return hunk.NewStart <= first && last < hunk.NewStart+hunk.NewLines
	})
}

// Text prints the diff for a model, each line after its number in the new
// version. It lists at most maxUnshown of the files that are not shown, and counts the rest.
func (d Diff) Text(maxUnshown int) string {
	var text strings.Builder
	unshown := 0
	for _, file := range d.Files {
		if file.NotShown != "" || len(file.Hunks) == 0 {
			unshown++
			if unshown > maxUnshown {
				continue
			}
		}
		file.write(&text)
	}
	if unshown > maxUnshown {
		fmt.Fprintf(&text, "=== and %d more changed files, not listed\n", unshown-maxUnshown)
	}
	return text.String()
}

func (f File) write(text *strings.Builder) {
	fmt.Fprintf(text, "=== %s (%s", printable(f.Path), f.Status)
	if f.OldPath != "" {
		fmt.Fprintf(text, " from %s", printable(f.OldPath))
	}
	if f.Mode != "" && f.Mode != cmp.Or(f.OldMode, git.ModeFile) {
		fmt.Fprintf(text, ", mode %s", f.Mode)
	}
	if f.NotShown != "" {
		fmt.Fprintf(text, ", +%d -%d, not shown: %s)\n", f.Added, f.Removed, f.NotShown)
		return
	}
	text.WriteString(")\n")
	for _, hunk := range f.Hunks {
		text.WriteString(strings.TrimSpace("@@ "+hunk.Heading) + "\n")
		for _, line := range hunk.Lines {
			number := ""
			if line.New > 0 {
				number = strconv.Itoa(line.New)
			}
			fmt.Fprintf(text, "%*s %c%s\n", numberWidth-1, number, line.Kind, line.Text)
			if line.NoNewline {
				text.WriteString(noNewlineNote)
			}
		}
	}
}

// printable quotes a path that could pass for several lines.
func printable(path string) string {
	if quoted := strconv.Quote(path); quoted[1:len(quoted)-1] != path {
		return quoted
	}
	return path
}
