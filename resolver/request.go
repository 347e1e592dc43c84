package resolver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// connection is one run's access to a repository, and the secrets that it
// gives rise to.
type connection struct {
	client  *github.Client
	secrets *secret.Registry
}

func (p *Pipeline) newSecrets() *secret.Registry {
	secrets := secret.NewRegistry()
	for _, credential := range p.Credentials {
		secrets.Hide(credential)
	}
	return secrets
}

func (p *Pipeline) connect(to trigger.Trigger, tokenShare string) *connection {
	secrets := p.newSecrets()
	access := github.Access{Owner: to.Owner, Name: to.Repository, Installation: to.InstallationID, OnToken: secrets.Hide, Share: tokenShare}
	return &connection{p.GitHub.Client(access), secrets}
}

// ForEvent makes the request that a GitHub event stands for, by the labels and
// the command that its repository has chosen. If the event is not for the bot,
// the error is a trigger.Ignored.
func (p *Pipeline) ForEvent(ctx context.Context, name string, payload []byte) (Request, error) {
	origin, err := trigger.Origin(name, payload)
	if err != nil {
		return Request{}, err
	}
	connection := p.connect(origin, "")
	rules, err := p.Rules(ctx, connection.client)
	if err == nil {
		origin, err = trigger.FromEvent(name, payload, rules)
	}
	if err != nil {
		_ = connection.client.Revoke(ctx) // a token that is not revoked expires within the hour
		return Request{}, asSettingError(err)
	}
	return Request{Trigger: origin, connection: connection}, nil
}

// Rules returns what the bot answers to in a repository. A broken settings file
// gives the defaults, so that the run starts and names the mistake.
func (p *Pipeline) Rules(ctx context.Context, client *github.Client) (trigger.Rules, error) {
	var rules trigger.Rules
	var group errgroup.Group
	if app := p.GitHub.App(); app != nil {
		group.Go(func() error {
			identity, err := client.Identity(ctx)
			rules.Names = []string{"@" + strings.TrimSuffix(identity.Login, "[bot]")}
			return err
		})
	}
	settings, err := p.merge(p.askForDefaults(ctx, client), SettingsReader(ctx, client.File))
	if _, broken := errors.AsType[*config.FileError](err); broken {
		settings, err = config.Merge(p.Settings), nil
	}
	if waited := group.Wait(); err == nil {
		err = waited
	}
	rules.Label, rules.ReviewLabel, rules.Command = settings.Label, settings.ReviewLabel, settings.Command
	rules.BranchPrefix = string(settings.BranchPrefix)
	return rules, err
}

// SettingsReader lets config.Load read through GitHub's API. It asks for both
// names of the file at once, since most repositories have neither.
func SettingsReader(ctx context.Context, get func(context.Context, string) ([]byte, error)) func(string) ([]byte, error) {
	answers := map[string]func() ([]byte, error){}
	for _, path := range []string{config.File, config.AlternateFile} {
		answers[path] = early(func() ([]byte, error) { return get(ctx, path) })
	}
	return func(path string) ([]byte, error) {
		data, err := answers[path]()
		if errors.Is(err, github.ErrNotFound) {
			return nil, fs.ErrNotExist
		}
		return data, err
	}
}

// early starts to ask now, and returns a function that waits for the answer.
func early[T any](ask func() (T, error)) func() (T, error) {
	answer := sync.OnceValues(ask)
	go answer() //nolint:errcheck // whoever needs the answer asks again
	return answer
}

func (p *Pipeline) askForDefaults(ctx context.Context, client *github.Client) func() (config.Layer, error) {
	return early(func() (defaults config.Layer, err error) {
		if p.Defaults == nil {
			return defaults, nil
		}
		return p.Defaults(ctx, client)
	})
}

// merge lays the operator's settings over the repository's, over any defaults.
func (p *Pipeline) merge(awaitDefaults func() (config.Layer, error), readFile func(string) ([]byte, error)) (config.Config, error) {
	defaults, err := awaitDefaults()
	if err != nil {
		return config.Config{}, err
	}
	file, err := config.Load(readFile)
	return config.Merge(defaults, file, p.Settings), err
}

// ForTarget makes a request on the authority of whoever holds the credentials.
func (p *Pipeline) ForTarget(ctx context.Context, kind trigger.Kind, target trigger.Target) (Request, error) {
	if server := p.GitHub.Endpoints().Server; target.Server != "" && !strings.EqualFold(host(target.Server), host(server)) {
		return Request{}, &SettingError{fmt.Errorf("%s is on %s, but the credentials are for %s: set GITHUB_SERVER_URL", target, target.Server, server)}
	}
	asked := trigger.Trigger{Kind: kind, Owner: target.Owner, Repository: target.Repository, Number: target.Number}
	connection := p.connect(asked, "")
	var group errgroup.Group
	group.Go(func() error {
		repository, err := connection.client.Repository(ctx)
		asked.DefaultBranch = repository.DefaultBranch
		return err
	})
	group.Go(func() error {
		issue, err := connection.client.Issue(ctx, target.Number)
		if asked.IsPullRequest = issue.IsPullRequest; err == nil && kind == trigger.Review && !issue.IsPullRequest {
			return &SettingError{fmt.Errorf("%s is an issue, and only a pull request can be reviewed", target)}
		}
		return err
	})
	if err := group.Wait(); err != nil {
		_ = connection.client.Revoke(ctx) // a token that is not revoked expires within the hour
		return Request{}, asSettingError(err)
	}
	return Request{Trigger: asked, connection: connection}, nil
}

func host(address string) string {
	_, rest, _ := strings.Cut(address, "://")
	return strings.TrimPrefix(rest, "www.")
}
