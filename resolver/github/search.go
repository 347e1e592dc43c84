package github

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/issueresolver/issue-resolver/internal/text"
)

const (
	// maxSearch keeps within GitHub's 256 characters.
	maxSearch = 200

	foundFields = `number title closed repository { nameWithOwner } ` + postFields + ` ` + renameFields
	// Some tokens may not search for both kinds at once.
	searchQuery = `query($issues: String!, $pulls: String!, $events: String) {
		issues: search(query: $issues, type: ISSUE, first: 10) { nodes { __typename ... on Issue { ` + foundFields + ` } } }
		pulls: search(query: $pulls, type: ISSUE, first: 10) {
			nodes { __typename ... on PullRequest { ` + foundFields + ` } }
		}
	}`
)

// Search finds this repository's issues and pull requests that have all the words.
// They come as they stood at the time, without their comments.
func (c *Client) Search(ctx context.Context, words string, at time.Time) ([]Issue, error) {
	terms := searchTerms(words)
	if terms == "" {
		return nil, errors.New("the search has no word")
	}
	var answer struct{ Issues, Pulls connection[issueNode] }
	scoped := "repo:" + c.FullName() + terms
	err := c.graphQL(ctx, searchQuery, variables{"issues": "is:issue " + scoped, "pulls": "is:pr " + scoped}, &answer)
	if err != nil {
		return nil, explain(err, "search "+c.FullName(), "issues: read")
	}
	var found []Issue
	for _, node := range append(answer.Issues.Nodes, answer.Pulls.Nodes...) {
		if node != nil && c.is(node.Repository) && !node.CreatedAt.After(at) {
			found = append(found, node.asOf(at))
		}
	}
	return found, nil
}

// searchTerms quotes each word, and drops the punctuation of which a qualifier or an operator is made.
func searchTerms(words string) string {
	apart := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("_.-", r)
	}
	var terms strings.Builder
	for word := range strings.FieldsFuncSeq(text.Start(words, maxSearch), apart) {
		terms.WriteString(` "` + word + `"`)
	}
	return terms.String()
}

func (c *Client) is(repository repositoryNode) bool {
	return strings.EqualFold(repository.NameWithOwner, c.FullName())
}
