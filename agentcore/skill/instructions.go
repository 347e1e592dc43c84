package skill

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/internal/document"
)

const maxImports = 100

// instructions gathers files that apply together, saying nothing twice.
type instructions struct {
	files    fs.FS
	problems *document.Problems
	visited  []string
	said     []Skill
}

// add reads a file, and before it those that it imports with @path.
func (in *instructions) add(name string) {
	if slices.Contains(in.visited, name) {
		return
	}
	if len(in.visited) == maxImports {
		in.problems.Add(name, errTooManyImports)
	}
	in.visited = append(in.visited, name)
	if len(in.visited) > maxImports {
		return
	}
	content, err := document.Read(in.files, name)
	in.problems.Add(name, err)
	var kept strings.Builder
	fenced := false
	for line := range strings.Lines(content) {
		words := strings.Fields(line)
		if len(words) > 0 && (strings.HasPrefix(words[0], "```") || strings.HasPrefix(words[0], "~~~")) {
			fenced = !fenced
		}
		imported := false
		if !fenced {
			imported = in.follow(path.Dir(name), words)
		}
		if !imported || len(words) > 1 {
			kept.WriteString(line)
		}
	}
	in.say(name, kept.String())
}

// follow imports only prose, so that a mention of @.env shows nothing.
func (in *instructions) follow(folder string, words []string) (imported bool) {
	for _, word := range words {
		target, ok := strings.CutPrefix(strings.Trim(word, "(),;:!?*"), "@")
		if !ok {
			continue
		}
		target = path.Join(folder, strings.TrimRight(target, "."))
		if !slices.Contains([]string{".md", ".mdx", ".markdown", ".txt"}, strings.ToLower(path.Ext(target))) {
			continue
		}
		if _, err := fs.Stat(in.files, target); err == nil {
			in.add(target)
			imported = true
		}
	}
	return imported
}

// say leaves out a file that only repeats earlier ones under other headings,
// and the part of a file that is a copy of an earlier one.
func (in *instructions) say(name, content string) {
	known := map[string]bool{}
	content = "\n" + strings.TrimSpace(content) + "\n"
	for _, earlier := range in.said {
		content = strings.Replace(content, "\n"+earlier.Text+"\n", "\n", 1)
		for line := range strings.Lines(earlier.Text) {
			known[strings.TrimSpace(line)] = true
		}
	}
	for line := range strings.Lines(content) {
		heading := len(in.said) > 0 && strings.HasPrefix(line, "# ")
		if line := strings.TrimSpace(line); line != "" && !heading && !known[line] {
			in.said = append(in.said, Skill{Name: name, Text: strings.TrimSpace(content)})
			return
		}
	}
}
