package briefing

import (
	"io/fs"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/issueresolver/issue-resolver/internal/text"
)

const maxInstructions, maxTemplate = 32_000, 4_000

// Instructions returns the project's AGENTS.md or CLAUDE.md, if it has one.
func Instructions(project fs.FS) string {
	return text.Start(firstFile(project, []string{"."}, "AGENTS.md", "CLAUDE.md"), maxInstructions)
}

// PullRequestTemplate returns the template that GitHub would offer, if any.
func PullRequestTemplate(project fs.FS) string {
	return text.Start(firstFile(project, []string{".github", ".", "docs"}, "pull_request_template.md", "pull_request_template.txt", "pull_request_template"), maxTemplate)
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
					decoded, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // bad bytes are replaced
					return strings.TrimSpace(strings.ReplaceAll(string(decoded), "\r\n", "\n"))
				}
			}
		}
	}
	return ""
}
