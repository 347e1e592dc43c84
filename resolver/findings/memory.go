package findings

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

const reviewMarker = markdown.MarkerPrefix + " review="

// fingerprints know a finding again by its words, or, however it is worded and
// wherever its line has moved, by its severity and the code around it, if there is any.
func (f Finding) fingerprints(lines []string) (words, code string) {
	hash := func(parts ...string) string {
		return fmt.Sprintf("%.5x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
	}
	if strings.TrimSpace(between(lines, f.Line, f.Line)) != "" {
		code = hash(f.Path, f.Severity, between(lines, f.Line-1, f.Line+1))
	}
	return hash(f.Path, strings.Join(strings.Fields(strings.ToLower(f.Body)), " ")), code
}

// marker ends the review of one run, and holds its fingerprints.
func (r Review) marker(run string) string {
	return fmt.Sprintf("%s%s %s -->", reviewMarker, run, strings.Join(r.fingerprints, " "))
}

// History is what the bot's earlier reviews of a pull request came to.
type History struct {
	// Reviews are oldest first.
	Reviews []github.Review
	// Said holds the fingerprints of their findings.
	Said []string
}

// Recall finds the reviews that the bot posted in other runs than this one, and
// that nobody else has edited.
func Recall(reviews []github.Review, self github.Identity, run string) History {
	var history History
	for _, review := range reviews {
		marker, ok := strings.CutPrefix(text.LastLine(review.Body), reviewMarker)
		words := strings.Fields(strings.TrimSuffix(marker, "-->"))
		if ok && len(words) > 0 && words[0] != run && review.OnlyBy(self) {
			history.Reviews = append(history.Reviews, review)
			history.Said = append(history.Said, words[1:]...)
		}
	}
	return history
}
