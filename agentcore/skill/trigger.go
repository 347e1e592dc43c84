package skill

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/agentcore/internal/document"
)

// Intercept implements intercept.Interceptor. It gives the model the skills
// that a message or a call has called up.
func (s Spec) Intercept(ctx context.Context, moment intercept.Moment) (verdict intercept.Verdict, err error) {
	var due []Skill
	switch {
	case moment.Point == intercept.Message:
		due = s.mentioned(moment.Text)
	case moment.Point == intercept.AfterTool && (s.Nested || len(s.Skills) > 0):
		paths := touched(moment.Workspace.Root(), moment.Action)
		due = fit(s.matching(paths), moment.Note)
		if s.Nested {
			due = append(due, s.nested(s.source(ctx, moment.Workspace), paths, moment.Note)...)
		}
	}
	for _, skill := range due {
		added := intercept.Context{Topic: "skill:" + skill.Name, Text: skill.render(), Once: true}
		verdict.Context = append(verdict.Context, added)
	}
	return verdict, nil
}

func (s Spec) mentioned(message string) (due []Skill) {
	message = strings.ToLower(message)
	inMessage := func(keyword string) bool { return hasWord(message, strings.ToLower(keyword)) }
	for _, skill := range s.Skills {
		if slices.ContainsFunc(skill.Keywords, inMessage) {
			due = append(due, skill)
		}
	}
	return due
}

// hasWord finds a word that is no part of a longer one. Scripts that are written
// without spaces have no such boundaries.
func hasWord(text, word string) bool {
	joins := func(r rune, _ int) bool {
		unspaced := unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
		return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !unspaced
	}
	for from := 0; word != ""; from++ {
		found := strings.Index(text[from:], word)
		if found < 0 {
			break
		}
		from += found
		if !joins(utf8.DecodeLastRuneInString(text[:from])) && !joins(utf8.DecodeRuneInString(text[from+len(word):])) {
			return true
		}
	}
	return false
}

func (s Spec) matching(paths []string) (due []Skill) {
	for _, skill := range s.Skills {
		if slices.ContainsFunc(skill.Paths, func(pattern string) bool { return covers(pattern, paths) }) {
			due = append(due, skill)
		}
	}
	return due
}

// fit keeps one call from filling the context, as a large collection of rules for *.ts would.
func fit(due []Skill, note func(topic, text string)) (kept []Skill) {
	room := maxAlways
	for _, skill := range due {
		if len(skill.Text) > room {
			note(intercept.TopicLeftOut, fmt.Sprintf("%s: one call brings up at most %d bytes", skill.Name, maxAlways))
			continue
		}
		room -= len(skill.Text)
		kept = append(kept, skill)
	}
	return kept
}

// covers reads a pattern as .gitignore would.
func covers(pattern string, paths []string) bool {
	pattern = strings.TrimSuffix(pattern, "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	pattern = strings.TrimSuffix(strings.TrimPrefix(path.Clean(pattern), "/"), "/**") + "/**"
	return slices.ContainsFunc(paths, func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

// nested returns the instructions of the folders on the way to paths, outermost first.
func (s Spec) nested(files fs.FS, paths []string, note func(topic, text string)) (due []Skill) {
	var problems document.Problems
	exists := map[string]bool{}
	for _, name := range paths {
		folder := "."
		for part := range strings.SplitSeq(name, "/") {
			folder = path.Join(folder, part)
			if _, seen := exists[folder]; !seen {
				exists[folder] = isFolder(files, folder)
				if exists[folder] {
					here := instructions{files: files, problems: &problems}
					here.add(folder + "/AGENTS.md")
					here.add(folder + "/CLAUDE.md")
					due = append(due, here.said...)
				}
			}
			if !exists[folder] {
				break
			}
		}
	}
	for _, problem := range problems {
		note(intercept.TopicLeftOut, problem.Error())
	}
	// A nested file may import one that is in the system prompt already.
	return slices.DeleteFunc(due, func(nested Skill) bool {
		return slices.ContainsFunc(s.Skills, func(skill Skill) bool { return skill.Name == nested.Name })
	})
}
