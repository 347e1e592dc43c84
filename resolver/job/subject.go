package job

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

const maxNamedLeftOut = 10

// Issues reads issues, and the conversations of pull requests.
type Issues interface {
	Identity(ctx context.Context) (github.Identity, error)
	Issue(ctx context.Context, number int) (github.Issue, error)
	Approved(ctx context.Context, issue github.Issue, at time.Time) (github.Issue, []string, error)
}

// ReadSubject reads an issue or pull request as it stood when the request was made.
func ReadSubject(ctx context.Context, forge Issues, request Request, number int) (Subject, error) {
	subject := Subject{Trigger: request.Trigger}
	var reading errgroup.Group
	reading.Go(func() (err error) { subject.Self, err = forge.Identity(ctx); return err })
	reading.Go(func() (err error) { subject.Issue, err = forge.Issue(ctx, number); return err })
	if err := reading.Wait(); err != nil {
		return Subject{}, err
	}
	subject.Plan, subject.Issue.Comments = pendingPlan(subject.Issue.Comments, subject.Self, request.RunID)
	// Markers count as they are now: the run before this one may have ended since.
	subject.Issue, subject.Earlier = withoutStatus(subject.Issue, subject.Self, request.RunID)
	if request.Trigger.At.IsZero() {
		return subject, nil
	}
	approved, leftOut, err := forge.Approved(ctx, subject.Issue, subject.AskedAt())
	if request.Trigger.Unattended() {
		leftOut = nil // nobody has just asked, so nobody expects the latest comments to count
		if author := subject.Issue.Author; subject.Self.Is(author) || author.Login == request.Trigger.Author {
			approved.Title, approved.Post = subject.Issue.Title, subject.Issue.Post // only writers can edit these
		}
	}
	subject.Issue, subject.Notices = approved, LeftOut(leftOut)
	return subject, err
}

// withoutStatus takes the bot's status comments and its help out of an issue. It
// returns the markers, oldest first, of other runs whose comments nobody else has edited.
func withoutStatus(issue github.Issue, self github.Identity, runID string) (github.Issue, []record.Marker) {
	var markers []record.Marker
	var others []github.Comment
	for _, comment := range issue.Comments {
		marker, marked := record.ReadMarker(comment.Body)
		isHelp := markdown.HasMarker(comment.Body, report.HelpMarker)
		if !marked && !isHelp || !self.Is(comment.Author) {
			others = append(others, comment)
		} else if marked && marker.ID != runID && comment.OnlyBy(self) {
			markers = append(markers, marker)
		}
	}
	issue.Comments = others
	return issue, markers
}

// LeftOut names the text that came after the request, if there is any.
func LeftOut(leftOut []string) []record.Notice {
	if len(leftOut) == 0 {
		return nil
	}
	named := strings.Join(text.Abridge(leftOut, maxNamedLeftOut), "; ")
	return []record.Notice{record.Noticef("Left out, because it came after the request: %s.", record.Plain(named))}
}

// AskedAt is the time up to which a stranger's text counts as approved.
func (s Subject) AskedAt() time.Time {
	if s.Trigger.Unattended() {
		return cmp.Or(s.Issue.CreatedAt, s.Trigger.At)
	}
	return cmp.Or(s.Trigger.At, time.Now().Add(time.Hour))
}

// Note is what the last run that learned something left for this one.
func (s Subject) Note() string {
	for _, marker := range slices.Backward(s.Earlier) {
		if marker.Note != "" {
			return marker.Note
		}
	}
	return ""
}
