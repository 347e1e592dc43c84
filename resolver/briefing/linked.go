package briefing

import (
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

const maxQuotedBytes, maxUnreadNames, maxAddress = 40_000, 20, 300

// maxCleaned bounds the time and memory that a stranger's file can cost.
const maxCleaned = 1 << 20

// Unread is all that was not read for one reason.
type Unread struct {
	What []string
	Why  string
}

// SetRelatives fits the parent issue and the sub-issues into a sixteenth of a model's context.
func (f *Facts) SetRelatives(parent, parts []github.Issue, contextTokens int) {
	budget := min(maxIssueBytes, contextTokens) / 8
	for _, issue := range parent {
		f.Parent = append(f.Parent, Fit(issue, budget))
	}
	for _, issue := range parts {
		f.SubIssues = append(f.SubIssues, Fit(issue, budget/len(parts)))
	}
}

// SetQuoted fits attached files and permalinks' lines into an eighth of a
// model's context. It returns what had to be shortened.
func (f *Facts) SetQuoted(quoted []github.Quoted, contextTokens int) (shortened []github.Unread) {
	texts := make([]string, len(quoted))
	for i, each := range quoted {
		texts[i] = Clean(text.Middle(each.Text, maxCleaned))
	}
	for i, fitted := range text.Share(texts, min(maxQuotedBytes, contextTokens/2), shortestComment) {
		f.Quoted = append(f.Quoted, github.Quoted{URL: line(quoted[i].URL), Text: fitted, Lines: quoted[i].Lines})
		if fitted != texts[i] {
			shortened = append(shortened, github.Unread{What: quoted[i].URL, Why: "only the start and the end fit"})
		}
	}
	return shortened
}

// AddUnread groups what was not read by its reason, and returns the groups.
func (f *Facts) AddUnread(unread []github.Unread) (groups []Unread) {
	for _, each := range unread {
		i := slices.IndexFunc(groups, func(group Unread) bool { return group.Why == each.Why })
		if i < 0 {
			i, groups = len(groups), append(groups, Unread{Why: each.Why})
		}
		groups[i].What = append(groups[i].What, line(each.What))
	}
	for _, group := range groups {
		f.Unread = append(f.Unread, Unread{text.Abridge(group.What, maxUnreadNames), line(group.Why)})
	}
	return groups
}

// Clean is for text that is not Markdown, such as a log. It removes colours and invisible characters.
func Clean(plain string) string {
	lines := strings.Split(output.Valid(plain), "\n")
	for i, each := range lines {
		lines[i] = output.Clean(each)
	}
	return strings.TrimRight(markdown.VisiblePlain(strings.Join(lines, "\n")), "\n")
}

func line(plain string) string { return text.Line(Clean(plain), maxAddress) }
