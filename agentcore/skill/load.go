package skill

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/internal/document"
	"github.com/issueresolver/issue-resolver/internal/text"
)

const (
	maxAlways      = 96_000 // bytes that skills add to the system prompt
	maxSkills      = 500
	maxDescription = 1024
	maxFolderDepth = 3
)

var (
	errTooManyImports = errors.New("it is left out, with all after it: at most 100 files are imported")
	errTooMuchAlways  = errors.New("it is left out: at most 96,000 bytes of instructions always apply")
	errTooManySkills  = errors.New("it is left out, with all after it: at most 500 skills and rules are read")
)

// Load reads a project's instruction files and skills, and no other part of
// the tree. Each problem names a file that was left out or cut.
func Load(files fs.FS) (spec Spec, problems []error) {
	l := loader{files: files}
	l.always = instructions{files: files, problems: &l.problems}
	root := l.list(".")
	for _, name := range []string{
		"AGENTS.md", "AGENT.md", "CLAUDE.md", "GEMINI.md", ".openhands_instructions", ".cursorrules",
	} {
		for _, entry := range root {
			if strings.EqualFold(entry.Name(), name) {
				l.always.add(entry.Name())
			}
		}
	}
	l.always.add(".claude/CLAUDE.md")
	l.always.add(".github/copilot-instructions.md")
	for _, folder := range []string{".agents/skills", ".openhands/skills", ".openhands/microagents"} {
		l.folder(folder, maxFolderDepth, true)
	}
	l.folder(".claude/skills", maxFolderDepth, false)
	l.folder(".github/skills", maxFolderDepth, false)
	l.rules(claudeRules, ".md", maxFolderDepth)
	l.rules(copilotRules, ".instructions.md", maxFolderDepth)
	skills := append(l.fitAlways(), l.skills...)
	return Spec{Skills: skills, Nested: true, Files: files}, l.problems
}

type loader struct {
	files    fs.FS
	always   instructions
	skills   []Skill
	read     int
	problems document.Problems
}

func (l *loader) list(folder string) []fs.DirEntry {
	entries, err := fs.ReadDir(l.files, folder)
	if err != nil && isFolder(l.files, folder) {
		l.problems.Add(folder, err)
	}
	return entries
}

func isFolder(files fs.FS, name string) bool {
	info, err := fs.Stat(files, name)
	return err == nil && info.IsDir()
}

// folder reads a SKILL.md if there is one, and otherwise all that is below. Any
// other Markdown file is for the model only in a folder of microagents.
func (l *loader) folder(folder string, depth int, microagents bool) {
	entries := l.list(folder)
	i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), "SKILL.md") })
	if i >= 0 && depth < maxFolderDepth {
		name := path.Join(folder, entries[i].Name())
		l.file(name, func(content string) (Skill, error) { return parse(name, folder, content) })
		return
	}
	for _, entry := range entries {
		switch name := path.Join(folder, entry.Name()); {
		case l.read > maxSkills || document.Ignored(entry.Name()):
		case microagents && strings.EqualFold(path.Ext(name), ".md"):
			l.file(name, func(content string) (Skill, error) { return parse(name, "", content) })
		case depth > 0 && isFolder(l.files, name):
			l.folder(name, depth-1, microagents)
		}
	}
}

func (l *loader) file(name string, parse func(content string) (Skill, error)) {
	l.read++
	if l.read > maxSkills {
		l.problems.Add(name, errTooManySkills)
		return
	}
	content, err := document.Read(l.files, name)
	l.problems.Add(name, err)
	if content == "" {
		return
	}
	skill, err := parse(content)
	switch earlier := slices.IndexFunc(l.skills, func(s Skill) bool { return s.Name == skill.Name }); {
	case err != nil:
		l.problems.Add(name, fmt.Errorf("it is left out: %w", err))
	case skill.always():
		l.always.say(name, skill.Text)
	case earlier < 0:
		l.skills = append(l.skills, skill)
	case l.skills[earlier].Text != skill.Text:
		l.problems.Add(name, fmt.Errorf("it is left out: an earlier skill is also named %q", skill.Name))
	}
}

// parse reads a SKILL.md in folder or, without a folder, a microagent.
func parse(name, folder, content string) (Skill, error) {
	var front struct {
		Name, Description string
		Triggers, Paths   document.List
		Inputs            []any
		UserOnly          bool `yaml:"disable-model-invocation"`
	}
	body, err := document.Split(content, &front)
	if err != nil {
		return Skill{}, err
	}
	skill := Skill{Text: body, Keywords: front.Triggers, Paths: front.Paths, Folder: folder}
	ownName := path.Base(cmp.Or(folder, strings.TrimSuffix(name, path.Ext(name))))
	skill.Name = text.Line(cmp.Or(front.Name, ownName), 100)
	if folder != "" || len(front.Inputs) > 0 || front.UserOnly {
		skill.Keywords = append(skill.Keywords, "/"+skill.Name)
	}
	if folder != "" && !front.UserOnly {
		skill.Description = describe(front.Description, body)
	}
	return skill, skill.validate()
}

// describe falls back on the start of the text.
func describe(description, body string) string {
	if strings.TrimSpace(description) == "" {
		return text.Line(body, 200)
	}
	return text.Line(description, maxDescription)
}

func (l *loader) fitAlways() []Skill {
	room := maxAlways
	return slices.DeleteFunc(l.always.said, func(skill Skill) bool {
		if len(skill.Text) > room {
			l.problems.Add(skill.Name, errTooMuchAlways)
			return true
		}
		room -= len(skill.Text)
		return false
	})
}
