package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// maxLateAuthors bounds the access checks that a flood of comments can cause.
// Authors beyond it count as strangers.
const maxLateAuthors = 30

// Approved is AsOf, after asking GitHub who of those that commented later has
// write access. The bot's own comments are kept.
func (c *Client) Approved(
	ctx context.Context, issue Issue, at time.Time,
) (approved Issue, leftOut []string, err error) {
	var late []string
	for _, comment := range issue.Comments {
		login := comment.Author.Login
		if comment.CreatedAt.After(at) && len(late) < maxLateAuthors && !slices.Contains(late, login) {
			late = append(late, login)
		}
	}
	self, err := c.Identity(ctx)
	if err != nil {
		return Issue{}, nil, err
	}
	trusted, err := c.Writers(ctx, late)
	if err != nil {
		return Issue{}, nil, err
	}
	trusted[self.Login] = true
	if issue.IsPullRequest && self.Is(issue.Author) {
		// Only the bot and writers can change the title and the text of its own pull request.
		issue.Comments, leftOut = CommentsAsOf(issue.Comments, at, trusted)
		return issue, leftOut, nil
	}
	approved, leftOut = issue.AsOf(at, trusted)
	return approved, leftOut, nil
}

// AsOf rebuilds the title, text and comments as they stood when someone approved
// them. Later comments stay only if their author's login is in writers. leftOut
// names, in short phrases, each thing that was dropped or turned back.
func (i Issue) AsOf(at time.Time, writers map[string]bool) (approved Issue, leftOut []string) {
	if later := slices.IndexFunc(i.Renames, func(r Rename) bool { return !r.At.Before(at) }); later >= 0 {
		i.Title = i.Renames[later].From
		leftOut = append(leftOut, "a later change of the title by "+i.Renames[later].By.Login)
	}
	var note string
	i.Post, note = i.Post.AsOf(at, "the description")
	if note != "" {
		leftOut = append(leftOut, note)
	}
	var notes []string
	i.Comments, notes = CommentsAsOf(i.Comments, at, writers)
	return i, append(leftOut, notes...)
}

// CommentsAsOf is Issue.AsOf for any comments, such as those of a review thread.
func CommentsAsOf(comments []Comment, at time.Time, writers map[string]bool) (kept []Comment, leftOut []string) {
	var strangers []string
	for _, comment := range comments {
		login := comment.Author.Login
		switch {
		case comment.Hidden:
			leftOut = append(leftOut, "a hidden comment by "+login)
		case !comment.CreatedAt.After(at):
			var note string
			comment.Post, note = comment.AsOf(at, "a comment by "+login)
			if note != "" {
				leftOut = append(leftOut, note)
			}
			kept = append(kept, comment)
		case writers[login]:
			kept = append(kept, comment)
		default:
			strangers = append(strangers, login)
		}
	}
	if len(strangers) > 0 {
		leftOut = append(leftOut, laterComments(strangers))
	}
	return kept, leftOut
}

func laterComments(authors []string) string {
	const named = 5
	count := len(authors)
	if count == 1 {
		return "a later comment by " + authors[0] + " (no write access)"
	}
	slices.Sort(authors)
	authors = slices.Compact(authors)
	if len(authors) > named {
		authors = append(authors[:named], "others")
	}
	return fmt.Sprintf("%d later comments by %s (no write access)", count, strings.Join(authors, ", "))
}

// AsOf turns back the edits made from a time on. If there were any, note says so
// of the post, which it calls what. An edit in the very second of the approval
// counts as later, since GitHub's times are no finer. If the history no longer
// holds the approved text, the body is empty.
func (p Post) AsOf(at time.Time, what string) (approved Post, note string) {
	if p.EditedAt.IsZero() || p.EditedAt.Before(at) {
		return p, ""
	}
	body, known := p.bodyBefore(at)
	p.Body = body
	if !known {
		return p, what + ", which " + p.Editor.Login + " edited later and whose earlier text is gone"
	}
	return p, "a later edit by " + p.Editor.Login + " to " + what
}

func (p Post) bodyBefore(at time.Time) (body string, known bool) {
	// A history is believed only if it ends in the present text.
	if len(p.Revisions) < 2 || p.Revisions[len(p.Revisions)-1].Body != p.Body {
		return "", false
	}
	for i, revision := range p.Revisions {
		original := i == 0 && !revision.At.After(p.CreatedAt)
		if original || revision.At.Before(at) {
			body, known = revision.Body, !revision.Deleted
		}
	}
	if !known {
		return "", false
	}
	return body, true
}
