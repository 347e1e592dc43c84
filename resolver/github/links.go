package github

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

// maxLinks bounds what a flood of links can cost.
const maxLinks = 200

// links is what some posts refer to, each once and in their order.
type links struct {
	issues     []int
	files      []string
	permalinks []permalink
	// elsewhere are outside the repository, or in a part of it that the bot cannot read.
	elsewhere []string
}

// permalink names lines of a file at a commit, a tag or a branch. Without lines, first is 0.
type permalink struct {
	address, ref, path string
	first, last        int
}

var (
	linkPattern = sync.OnceValue(func() *regexp.Regexp {
		const address, short = `(https?://[^\s<>()\[\]"'|]+)`, `(?:^|[^\w/&.-])(?:([\w.-]+/[\w.-]+)?#|gh-)(\d{1,9})\b`
		return regexp.MustCompile(`(?i)` + address + `|` + short)
	})
	linesPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^L(\d+)(?:C\d+)?(?:-L(\d+))?`) })
	commitID     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{7,64}$`) })
)

// linksIn goes by the visible text. Images are left to their own reader.
func (c *Client) linksIn(posts []Post) (found links) {
	seen := map[string]bool{}
	for _, post := range posts {
		if !linkPattern().MatchString(post.Body) {
			continue
		}
		visible := markdown.Visible(post.Body)
		images := markdown.Images(visible)
		own := markdown.HasMarker(post.Body, markdown.MarkerPrefix)
		for _, m := range linkPattern().FindAllStringSubmatch(markdown.Targets(visible), maxLinks) {
			address, repository, number := strings.TrimRight(m[1], ".,;:!?*_~"), m[2], m[3]
			key := address + repository + "#" + number
			if seen[key] || len(seen) == maxLinks || slices.Contains(images, address) {
				continue
			}
			seen[key] = true
			switch {
			case address != "":
				inReach := found.add(c, address)
				if !inReach && !own {
					found.elsewhere = append(found.elsewhere, address)
				}
			case repository == "" || strings.EqualFold(repository, c.FullName()):
				found.addIssue(number)
			default:
				found.elsewhere = append(found.elsewhere, key)
			}
		}
	}
	return found
}

func (l *links) addIssue(digits string) {
	number, _ := strconv.Atoi(digits)
	if number > 0 && len(digits) < 10 && !slices.Contains(l.issues, number) {
		l.issues = append(l.issues, number)
	}
}

// add reports whether the bot reads an address, or the model can with git or with its tool.
func (l *links) add(c *Client, address string) bool {
	u, err := url.Parse(address)
	if err != nil || !within(u, c.host.endpoints.Server) || strings.Contains(u.Path, "/../") {
		return false
	}
	if strings.HasPrefix(u.Path, "/user-attachments/files/") {
		l.files = append(l.files, address)
		return true
	}
	parts := strings.SplitN(strings.TrimPrefix(u.Path, "/")+"////", "/", 5)
	kind, id, rest := parts[2], parts[3], strings.TrimRight(parts[4], "/")
	if !strings.EqualFold(parts[0]+"/"+parts[1], c.FullName()) {
		return false
	}
	switch kind {
	case "issues", "pull":
		l.addIssue(id)
	case "files":
		l.files = append(l.files, address)
	case "blob", "blame":
		l.addPermalink(permalink{address: address, ref: id, path: rest}, u.Fragment)
	default:
		return slices.Contains([]string{"", "actions", "commit", "commits", "compare", "tree"}, kind)
	}
	return true
}

// addPermalink leaves a whole file on a branch to the checkout.
func (l *links) addPermalink(link permalink, fragment string) {
	if m := linesPattern().FindStringSubmatch(fragment); m != nil {
		link.first, _ = strconv.Atoi(m[1])
		link.last, _ = strconv.Atoi(m[2])
		link.last = max(link.first, link.last)
	}
	if link.first > 0 || commitID().MatchString(link.ref) {
		l.permalinks = append(l.permalinks, link)
	}
}
