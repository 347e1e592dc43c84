package briefing

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/prompts"
)

const maxTitles = 8

// mergedAs is the number that GitHub adds when it squashes, which a model would imitate.
var mergedAs = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` \(#\d+\)$`) })

// Conventions shows how commits are titled, newest first, and where a project
// says how to contribute and keeps its record of changes.
func Conventions(project fs.FS, titles []string) string {
	var shown []string
	for _, title := range titles[:min(len(titles), maxTitles)] {
		shown = append(shown, mergedAs().ReplaceAllString(line(title), ""))
	}
	return prompts.Render("task/conventions", map[string][]string{
		"Titles": shown,
		"Guides": named(project, []string{".github", ".", "docs", "doc"}, "contributing"),
		"Changelogs": named(project, []string{".", "docs", "doc"},
			"changelog", "changelogs", "changes", "changeset", "history", "news", "newsfragments",
			"releasenotes", "release-notes"),
	})
}

// named finds documents and folders by their names, in any letter case, hidden or not.
func named(project fs.FS, folders []string, names ...string) (found []string) {
	for _, folder := range folders {
		entries, _ := fs.ReadDir(project, folder) // a missing folder holds no file
		for _, entry := range entries {
			stem, extension, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(entry.Name()), "."), ".")
			document := slices.Contains([]string{"", "d", "md", "markdown", "rst", "txt", "adoc"}, extension)
			if document && slices.Contains(names, stem) {
				found = append(found, path.Join(folder, entry.Name()))
			}
		}
	}
	return found
}
