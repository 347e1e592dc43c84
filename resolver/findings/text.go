package findings

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

const maxProse, maxSuggestion, maxPath = 8000, 50_000, 300

// CommentMarker ends each of the bot's inline comments, which tells them from a
// person's where both have one login.
const CommentMarker = "\n\n" + markdown.MarkerPrefix + " finding -->"

// Suggest returns the block that offers lines in place of those of its comment.
// It is not exact if a comment cannot hold them as they are.
func Suggest(lines []string) (block string, exact bool) {
	code := ""
	if len(lines) > 0 {
		code = strings.Join(lines, "\n") + "\n"
	}
	block = markdown.Block("suggestion", code)
	return block, len(block) <= maxSuggestion && strings.Contains(block, "\n"+code+"```")
}

// Post returns the review as GitHub takes it, for one run and the head that it read.
func (r Review) Post(summary, run, commit string) github.NewReview {
	parts := []string{prose(summary)}
	if len(r.Outside) > 0 {
		parts = append(parts, "### Not shown in the diff")
	}
	parts = slices.Concat(parts, located(r.Outside), r.similar())
	review := github.NewReview{CommitSHA: commit, Marker: r.marker(run), Body: strings.Join(parts, "\n\n")}
	for _, f := range r.Inline {
		review.Comments = append(review.Comments, github.InlineComment{
			Path: f.Path, StartLine: f.StartLine, Line: f.Line, Body: f.text("") + CommentMarker,
		})
	}
	return review
}

// Text returns the whole review as one text.
func (r Review) Text(summary string) string {
	parts := slices.Concat([]string{prose(summary)}, located(r.Inline), located(r.Outside), r.similar())
	return strings.Join(parts, "\n\n")
}

// similar is folded and starts no thread, since it is most often a repeat.
func (r Review) similar() []string {
	if len(r.Similar) == 0 {
		return nil
	}
	const opening = "<details><summary>More on code that an earlier review has commented on</summary>"
	return slices.Concat([]string{opening}, located(r.Similar), []string{"</details>"})
}

// Tally counts the findings, as in "1 high, 2 low".
func (r Review) Tally() string {
	counts := map[string]int{}
	for _, f := range slices.Concat(r.Inline, r.Outside) {
		counts[strings.ToLower(f.Severity)]++
	}
	var parts []string
	for _, severity := range []string{"high", "medium", "low"} {
		if counts[severity] > 0 {
			parts = append(parts, fmt.Sprint(counts[severity], " ", severity))
		}
	}
	return strings.Join(parts, ", ")
}

func located(found []Placed) (texts []string) {
	for _, f := range found {
		place := text.Line(f.Path, maxPath)
		if f.StartLine < f.Line {
			place += fmt.Sprintf(":%d-%d", f.StartLine, f.Line)
		} else if f.Line > 0 {
			place += fmt.Sprint(":", f.Line)
		}
		texts = append(texts, f.text(" "+markdown.Code(place)))
	}
	return texts
}

func (f Placed) text(place string) string {
	body := fmt.Sprintf("**%s**%s\n\n%s", f.Severity, place, prose(f.Body))
	if f.Applies {
		block, _ := Suggest(strings.Split(f.Suggestion, "\n"))
		return body + "\n\n" + block
	} else if f.Suggestion != "" {
		return body + "\n\n" + markdown.Block("", text.Start(f.Suggestion, maxProse))
	}
	return body
}

var suggestionFence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?i)(```|~~~)[ \t]*suggestion")
})

// prose also turns a suggestion block into plain code: nobody has checked that it applies.
func prose(words string) string {
	words = suggestionFence().ReplaceAllString(markdown.Shorten(words, maxProse), "$1")
	return markdown.Harmless(words, markdown.Options{})
}
