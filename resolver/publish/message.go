package publish

import (
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

const bodyWidth, maxBody = 72, 2000

// Message returns the commit message of finished work, with the model's account
// of the cause and the fix as its body, unless a ruleset allows none. footer may be empty.
func (p Publisher) Message(work Work, subject, footer string) string {
	rules := work.Task.Target.Rules
	full := text.Paragraphs(subject, body(work.Summary), footer)
	fitted := fitMessage(rules, p.signedOff(full), p.Title, p.Number)
	if _, broken := rules.Broken(github.RuleCommitMessage, fitted); broken {
		return text.Paragraphs(subject, footer)
	}
	return full
}

// body is the prose of a summary, wrapped. The headings and tick boxes of a pull
// request's template mean nothing in a commit.
func body(summary string) string {
	var lines []string
	fenced := false
	for line := range strings.Lines(markdown.Shorten(markdown.Visible(summary), maxBody)) {
		line = strings.TrimRight(line, " \t\r\n")
		words := strings.Fields(line)
		switch {
		case strings.HasPrefix(line, "```"):
			fenced = !fenced
		case fenced:
			lines = append(lines, strings.TrimRight("    "+line, " "))
		case len(words) > 0 && !isFormPart(words):
			lines = append(lines, wrap(words)...)
		case len(lines) > 0 && lines[len(lines)-1] != "":
			lines = append(lines, "")
		}
	}
	return markdown.Plain(strings.Join(lines, "\n"), markdown.Options{})
}

// isFormPart knows a heading, a tick box, and a rule, at which git am would end the message.
func isFormPart(words []string) bool {
	box := len(words) > 1 && len(words[0]) == 1 && slices.Contains([]string{"[", "[x]", "[X]"}, words[1])
	return box || strings.Trim(words[0], "#") == "" || strings.HasPrefix(words[0], "---")
}

func wrap(words []string) []string {
	lines := []string{words[0]}
	for _, word := range words[1:] {
		if last := &lines[len(lines)-1]; len(*last)+1+len(word) <= bodyWidth {
			*last += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// signOff is the line that the Developer Certificate of Origin asks of a commit's author, if the setting is on.
func (p Publisher) signOff() string {
	if !p.Settings.SignOff {
		return ""
	}
	return fmt.Sprintf("Signed-off-by: %s <%s>\n", p.Author.Name, p.Author.Email)
}

func (p Publisher) signedOff(message string) string {
	return text.Paragraphs(message, strings.TrimSpace(p.signOff()))
}
