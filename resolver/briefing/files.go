package briefing

import (
	"io/fs"
	"path"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
)

const maxTemplate = 4_000

// PullRequestTemplate returns the template that GitHub would offer, if any.
func PullRequestTemplate(project fs.FS) string {
	const name = "pull_request_template"
	template := firstFile(project, []string{".github", ".", "docs"}, name+".md", name+".txt", name)
	return text.Start(template, maxTemplate)
}

// firstFile matches names in any letter case, as GitHub does.
func firstFile(project fs.FS, folders []string, names ...string) string {
	for _, folder := range folders {
		entries, _ := fs.ReadDir(project, folder) // a missing folder holds no file
		for _, name := range names {
			for _, entry := range entries {
				if !strings.EqualFold(entry.Name(), name) {
					continue
				}
				if data, err := fs.ReadFile(project, path.Join(folder, entry.Name())); err == nil {
					return strings.TrimSpace(text.Decode(data))
				}
			}
		}
	}
	return ""
}
