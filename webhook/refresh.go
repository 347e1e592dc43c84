package webhook

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/trigger"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

const (
	// refreshAge bounds the harm of a push that GitHub never sent.
	refreshAge = 24 * time.Hour
	// refreshAtOnce leaves most of a large account's rate limit to its runs.
	refreshAtOnce = 20
)

// installed notes the repositories that an installation has gained. No push
// was heard from them before.
func (s *Server) installed(ctx context.Context, e envelope) error {
	owner := e.Installation.Account.Login
	var names []string
	for _, repository := range slices.Concat(e.Repositories, e.Added) {
		names = append(names, store.Name(owner, repository.Name))
	}
	switch {
	case !s.serves(owner):
		return notServed
	case e.Action == "new_permissions_accepted":
		// A token keeps the permissions that it was made with, and a change of .github reaches every repository.
		return s.invalidateRules(ctx, store.Name(owner, ".github"))
	case len(names) == 0 || !slices.Contains([]string{"created", "added", "unsuspend"}, e.Action):
		return trigger.OtherEvent
	}
	return s.invalidateRules(ctx, names...)
}

// invalidateRules stops trusting the rules of repositories, and has them read again.
func (s *Server) invalidateRules(ctx context.Context, repositories ...string) error {
	if err := s.store.SettingsChanged(ctx, repositories...); err != nil {
		return err
	}
	return s.insert(ctx, maintenanceJob{refreshTask})
}

// refreshRules reads rules before an event needs them, so that one that is not for
// the bot costs nothing.
func (s *Server) refreshRules(ctx context.Context) error {
	names, err := s.store.StaleRules(ctx, refreshAge, refreshAtOnce)
	for _, name := range names {
		failure := bounded(ctx, func(ctx context.Context) error { return s.refreshRulesOf(ctx, name) })
		if failure != nil {
			s.Logger.Info("rules not read", "repository", name, "reason", failure.Error())
			err = errors.Join(err, s.store.GiveUpRules(ctx, name))
		}
	}
	return err
}

func (s *Server) refreshRulesOf(ctx context.Context, fullName string) error {
	owner, name, _ := strings.Cut(fullName, "/")
	if !s.serves(owner) {
		return notServed
	}
	client, err := s.clientFor(ctx, trigger.Trigger{Owner: owner, Repository: name})
	if err != nil {
		return err
	}
	repository, err := client.Repository(ctx)
	if err == nil {
		_, err = s.readRules(ctx, client, s.scopeOf(owner, name, repository.DefaultBranch))
	}
	return err
}
