package fakegithub

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const maxSearchLength = 256

var searchTerm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|\S+`) })

// search finds issues and pull requests in every repository that the caller
// sees. As on GitHub, each repo:, org: or user: widens the search, and what
// stands in quotes is only text.
func (c *call) search(args object) (any, error) {
	if args.text("type") != "ISSUE" {
		return nil, badQuery("", "Only issues are searched (in the fake GitHub)")
	}
	var places, words []string
	kind := ""
	for _, term := range searchTerm().FindAllString(strings.ToLower(args.text("query")), -1) {
		switch qualifier, value, _ := strings.Cut(term, ":"); qualifier {
		case "repo", "org", "user":
			places = append(places, value)
		case "is":
			kind = value
		default:
			words = append(words, strings.Trim(term, `"`))
		}
	}
	if len(strings.Join(words, " ")) > maxSearchLength {
		return nil, unprocessable("The search is longer than 256 characters.")
	}
	var found []*Issue
	for _, name := range slices.Sorted(maps.Keys(c.repos)) {
		r := c.repos[name]
		if places != nil && !slices.Contains(places, name) && !slices.Contains(places, strings.ToLower(r.Owner)) {
			continue
		}
		found = append(found, where(r.issues, func(i *Issue) bool {
			ofKind := kind == "" || (kind == "pr") == (i.pull != nil)
			return ofKind && c.who.may(r, i.scope()+":read") == nil && i.mentions(words)
		})...)
	}
	return connection("SearchResultItem", found, c.issueNode)(args)
}

func (i *Issue) mentions(words []string) bool {
	texts := append(each(i.comments, func(c *Comment) string { return c.Body }), i.Title, i.Body)
	all := strings.ToLower(strings.Join(texts, "\n"))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, word) })
}
