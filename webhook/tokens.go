package webhook

import (
	"context"
	"fmt"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// tokenShare lets a repository's requests use one token, which saves each a
// round trip. A token is bound to a repository and not to its name, so the value
// changes when another repository takes that name, or that of .github.
func (s *Server) tokenShare(ctx context.Context, t trigger.Trigger) (string, error) {
	changed, err := s.store.LastChange(ctx, t.Owner, t.Repository)
	return fmt.Sprint(t.RepositoryID, changed), err
}

func (s *Server) clientFor(ctx context.Context, t trigger.Trigger) (*github.Client, error) {
	share, err := s.tokenShare(ctx, t)
	access := github.Access{Owner: t.Owner, Name: t.Repository, Installation: t.InstallationID, Share: share}
	return s.Pipeline.GitHub.Client(access), err
}
