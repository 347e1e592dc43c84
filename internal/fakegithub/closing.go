package fakegithub

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var closingKeyword = sync.OnceValue(func() *regexp.Regexp {
	const (
		keyword = `(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)`
		repo    = `([\w.-]+/[\w.-]+)`
		issue   = `(?:` + repo + `?#|https?://[^/\s]+/` + repo + `/issues/)(\d+)`
	)
	return regexp.MustCompile(`(?i)\b` + keyword + `:?\s+` + issue + `\b`)
})

var codeSpan = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<code.*?</code>|<[^>]*>`) })

// Closes returns the issues that merging the pull request would close.
func (p *Pull) Closes() []*Issue {
	defer p.repo.server.lock()()
	return each(p.pull.closes(), snapshot)
}

func (p *Pull) closes() (issues []*Issue) {
	if p.Base != p.repo.DefaultBranch {
		return nil
	}
	prose := codeSpan().ReplaceAllString(p.repo.render(p.Body), "")
	for _, m := range closingKeyword().FindAllStringSubmatch(prose, -1) {
		repo := p.repo.server.repos[strings.ToLower(cmp.Or(m[1], m[2], p.repo.FullName))]
		if repo == nil {
			continue
		}
		number, _ := strconv.Atoi(m[3])
		if i := repo.issue(number); i != nil && i.pull == nil && !slices.Contains(issues, i) {
			issues = append(issues, i)
		}
	}
	return issues
}
