package skill

import (
	"path"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/internal/document"
)

// Claude Code and Copilot keep instructions for parts of a project in these folders.
const claudeRules, copilotRules = ".claude/rules", ".github/instructions"

// rules reads each file below folder whose name ends in suffix.
func (l *loader) rules(folder, suffix string, depth int) {
	for _, entry := range l.list(folder) {
		switch name := path.Join(folder, entry.Name()); {
		case l.read > maxSkills || document.Ignored(entry.Name()):
		case strings.HasSuffix(strings.ToLower(name), suffix):
			l.file(name, func(content string) (Skill, error) { return parseRule(name, content) })
		case depth > 0 && isFolder(l.files, name):
			l.rules(name, suffix, depth-1)
		}
	}
}

// parseRule names a rule by its path, since a skill often has the same short name.
func parseRule(name, content string) (Skill, error) {
	var front struct {
		Description string
		Paths       document.List
		ApplyTo     document.List `yaml:"applyTo"`
	}
	body, err := document.Split(content, &front)
	if err != nil {
		return Skill{}, err
	}
	rule := Skill{Name: name, Text: body, Paths: slices.Concat(front.Paths, front.ApplyTo)}
	switch {
	case slices.ContainsFunc(rule.Paths, coversAll):
		rule.Paths = nil // said at once, and not after the first call
	case len(rule.Paths) == 0 && strings.HasPrefix(name, copilotRules):
		rule.Description = describe(front.Description, body) // Copilot, too, applies it only when asked
	}
	return rule, rule.validate()
}

func coversAll(pattern string) bool { return strings.Trim(pattern, "*/") == "" }
