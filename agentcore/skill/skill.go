// Package skill gives an agent a project's knowledge: instructions that always
// apply, those that a word or a path calls up, and those that the model asks for.
package skill

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/issueresolver/issue-resolver/prompts"
)

// Spec is the serialisable form of an agent's skills. Load makes one.
type Spec struct {
	Skills []Skill `json:"list,omitempty"`
	// Nested gives the model a folder's AGENTS.md and CLAUDE.md when a call touches it.
	Nested bool `json:"nested,omitempty"`
	// Files holds the nested instructions and the skills' other files. If it is
	// nil, they are read from the workspace.
	Files fs.FS `json:"-"`
}

// Skill is a text and when the model gets it. With no keywords, paths or
// description, it is part of the system prompt.
type Skill struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// Keywords call it up when the user's words hold one.
	Keywords []string `json:"keywords,omitempty"`
	// Paths are globs that call it up when a call names a file that matches.
	Paths []string `json:"paths,omitempty"`
	// Description lists it in the skill tool, for the model to ask for.
	Description string `json:"description,omitempty"`
	// Folder holds its other files.
	Folder string `json:"folder,omitempty"`
}

func (s Skill) always() bool { return len(s.Keywords)+len(s.Paths)+len(s.Description) == 0 }

func (s Skill) validate() error {
	if s.Name == "" || s.Text == "" {
		return fmt.Errorf("the skill %q needs both a name and a text", s.Name)
	}
	for _, pattern := range s.Paths {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("%q is not a pattern such as src/**/*.ts", pattern)
		}
	}
	return nil
}

// Validate reports the first skill that cannot be used.
func (s Spec) Validate() error {
	names := map[string]bool{}
	for _, skill := range s.Skills {
		if err := skill.validate(); err != nil {
			return err
		}
		if names[skill.Name] {
			return fmt.Errorf("two skills are named %q", skill.Name)
		}
		names[skill.Name] = true
	}
	return nil
}

// Clone returns a copy that shares only Files.
func (s Spec) Clone() Spec {
	s.Skills = slices.Clone(s.Skills)
	for i, skill := range s.Skills {
		s.Skills[i].Keywords, s.Skills[i].Paths = slices.Clone(skill.Keywords), slices.Clone(skill.Paths)
	}
	return s
}

// System returns a system prompt followed by the skills that always apply.
func (s Spec) System(instructions string) string {
	always := slices.DeleteFunc(slices.Clone(s.Skills), func(skill Skill) bool { return !skill.always() })
	for _, skill := range always {
		instructions += "\n\n" + skill.render()
	}
	return instructions
}

func (s Skill) render() string { return prompts.Render("skill/text", s) }
