package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

// rulesLife is as long as GitHub can send a missed push again. Only a server
// that was down lets rules get so old.
const rulesLife = 3 * 24 * time.Hour

// rulesBasis is what a repository's rules depend on besides its settings file.
func rulesBasis(operator config.Layer) string {
	settings := config.Merge(operator)
	values := []string{settings.Label, settings.ReviewLabel, settings.Command, string(settings.BranchPrefix)}
	var given []bool
	for _, name := range []string{"label", "review-label", "command", "branch-prefix", "auto-review"} {
		given = append(given, operator.Has(name))
	}
	return fmt.Sprintf("%q %v %q %t", values, given, settings.TrustedBots, settings.AutoReview)
}

func (s *Server) scope(e envelope) store.Scope {
	return s.scopeOf(e.Repository.Owner.Login, e.Repository.Name, e.Repository.DefaultBranch)
}

func (s *Server) scopeOf(owner, repository, defaultBranch string) store.Scope {
	return store.Scope{Owner: owner, Repository: repository, Basis: s.rulesBasis + " " + defaultBranch}
}

// rulesFor reads a repository's rules from GitHub, unless another delivery has by now.
func (s *Server) rulesFor(ctx context.Context, client *github.Client, payload []byte) (trigger.Rules, error) {
	var e envelope
	if err := json.Unmarshal(payload, &e); err != nil {
		return trigger.Rules{}, err
	}
	rules, known, err := s.store.Rules(ctx, s.scope(e), rulesLife)
	if known || err != nil {
		return rules, err
	}
	return s.readRules(ctx, client, s.scope(e))
}

func (s *Server) readRules(
	ctx context.Context, client *github.Client, scope store.Scope,
) (rules trigger.Rules, err error) {
	asOf, err := s.store.Now(ctx)
	if err != nil {
		return rules, err
	}
	rules, err = s.Pipeline.Rules(ctx, client)
	if err != nil {
		return rules, err
	}
	return rules, s.store.SaveRules(ctx, scope, rules, asOf)
}

// organizationDefaults reads the settings file of the owner's .github repository.
func organizationDefaults(ctx context.Context, client *github.Client) (config.Layer, error) {
	organization, err := client.Organization(ctx)
	if errors.Is(err, github.ErrNotFound) {
		return config.Layer{}, nil
	} else if err != nil {
		return config.Layer{}, err
	}
	layer, err := config.Load(resolver.SettingsReader(ctx, organization.File))
	if mistake, ok := errors.AsType[*config.FileError](err); ok {
		mistake.Path += " in " + organization.FullName()
	}
	return layer, err
}
