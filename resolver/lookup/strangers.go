package lookup

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/github"
)

var errStrangers = errors.New("that comes from someone without write access, and a workflow's prompt does not read it")

// strangersUntil is the time up to which strangers' comments and workflow runs are shown.
func (r reader) strangersUntil() time.Time {
	if r.onlyWriters {
		return time.Time{}
	}
	return r.at
}

// readable leaves out the issues and the comments of strangers, if the run may not read those.
func (r reader) readable(ctx context.Context, issues ...github.Issue) ([]github.Issue, error) {
	if !r.onlyWriters {
		return issues, nil
	}
	self, err := r.forge.Identity(ctx)
	if err != nil {
		return nil, err
	}
	var logins []string
	for _, issue := range issues {
		for _, post := range issue.Posts() {
			logins = append(logins, post.Author.Login)
		}
	}
	writers, err := r.forge.Writers(ctx, logins)
	if err != nil {
		return nil, err
	}
	writers[self.Login] = true
	for i := range issues {
		issues[i].Comments, _ = github.CommentsAsOf(issues[i].Comments, r.strangersUntil(), writers)
	}
	return slices.DeleteFunc(issues, func(issue github.Issue) bool { return !writers[issue.Author.Login] }), nil
}
