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
	errTooManySkills  = errors.New("it is left out, with all after it: at most 500 skills are read")
)

// Load reads a project's instruction files and skills, and no other part of
// the tree. Each problem names a file that was left out or cut.
func Load(files fs.FS) (spec Spec, problems []error) {
	l := loader{files: files}
	l.always = instructions{files: files, problems: &l.problems}
	root := l.list(".")
	for _, name := range []string{"AGENTS.md", "AGENT.md", "CLAUDE.md", "GEMINI.md", ".openhands_instructions", ".cursorrules"} {
		for _, entry := range root {
			if strings.EqualFold(entry.Name(), name) {
				l.always.add(entry.Name())
			}
		}
	}
	l.always.add(".claude/CLAUDE.md")
	l.always.add(".github/copilot-instructions.md")
	for _, folder := range []string{".agents/skills", ".openhands/skills", ".openhands/microagents", ".claude/skills"} {
		l.folder(folder, maxFolderDepth)
	}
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

// folder reads a SKILL.md if there is one, and otherwise all that is below.
func (l *loader) folder(folder string, depth int) {
	entries := l.list(folder)
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), "SKILL.md") }); i >= 0 && depth < maxFolderDepth {
		l.file(path.Join(folder, entries[i].Name()), folder)
		return
	}
	for _, entry := range entries {
		switch name := path.Join(folder, entry.Name()); {
		case l.read > maxSkills || strings.HasPrefix(entry.Name(), "."):
		case strings.EqualFold(path.Ext(name), ".md"):
			// Claude's folder holds no microagents, so a loose file there is not for the model.
			if !strings.EqualFold(entry.Name(), "README.md") && !strings.HasPrefix(name, ".claude/") {
				l.file(name, "")
			}
		case depth > 0 && isFolder(l.files, name):
			l.folder(name, depth-1)
		}
	}
}

func (l *loader) file(name, folder string) {
	if l.read++; l.read > maxSkills {
		l.problems.Add(name, errTooManySkills)
		return
	}
	content, err := document.Read(l.files, name)
	if l.problems.Add(name, err); content == "" {
		return
	}
	skill, err := parse(name, folder, content)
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
	skill.Name = text.Line(cmp.Or(front.Name, path.Base(cmp.Or(folder, strings.TrimSuffix(name, path.Ext(name))))), 100)
	if folder != "" || len(front.Inputs) > 0 || front.UserOnly {
		skill.Keywords = append(skill.Keywords, "/"+skill.Name)
	}
	if folder != "" && !front.UserOnly {
		skill.Description = text.Line(cmp.Or(strings.TrimSpace(front.Description), text.Line(body, 200)), maxDescription)
	}
	return skill, skill.validate()
}

func (l *loader) fitAlways() []Skill {
	room := maxAlways
	return slices.DeleteFunc(l.always.said, func(skill Skill) bool {
		if len(skill.Text) > room {
			l.problems.Add(skill.Name, fmt.Errorf("it is left out: at most %d bytes of instructions always apply", maxAlways))
			return true
		}
		room -= len(skill.Text)
		return false
	})
}
