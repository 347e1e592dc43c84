package resolver

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// settingsFor lays the operator's settings over the repository's, over any defaults.
func (p *Pipeline) settingsFor(repository fetched, request trigger.Trigger) (config.Config, error) {
	files, err := repository.Git.FS(repository.Trusted)
	if err != nil {
		return config.Config{}, err
	}
	file, err := config.Load(func(path string) ([]byte, error) { return fs.ReadFile(files, path) })
	if err != nil {
		return config.Config{}, err
	}
	settings := config.Merge(repository.defaults, file, p.Settings)
	if p.Restrict == nil {
		return settings, nil
	}
	if err := p.Restrict(&settings, request); err != nil {
		return config.Config{}, &config.SettingError{Err: err}
	}
	return settings, nil
}

func (p *Pipeline) defaults(ctx context.Context, client *github.Client) (config.Layer, error) {
	if p.Defaults == nil {
		return config.Layer{}, nil
	}
	return p.Defaults(ctx, client)
}

// Rules returns what the bot answers to in a repository. A broken settings file
// gives the defaults, so that the run starts and names the mistake.
func (p *Pipeline) Rules(ctx context.Context, client *github.Client) (trigger.Rules, error) {
	var names []string
	var defaults, file config.Layer
	var identityErr, defaultsErr, fileErr error
	var reading sync.WaitGroup
	reading.Go(func() { defaults, defaultsErr = p.defaults(ctx, client) })
	reading.Go(func() { file, fileErr = config.Load(SettingsReader(ctx, client.File)) })
	if p.GitHub.App() != nil {
		var self github.Identity
		self, identityErr = client.Identity(ctx)
		names = []string{"@" + strings.TrimSuffix(self.Login, "[bot]")}
	}
	reading.Wait()
	err := cmp.Or(defaultsErr, fileErr)
	if _, broken := errors.AsType[*config.FileError](err); broken {
		defaults, file, err = config.Layer{}, config.Layer{}, nil
	}
	settings := config.Merge(defaults, file, p.Settings)
	return trigger.Rules{
		Label: settings.Label, ReviewLabel: settings.ReviewLabel, Command: settings.Command,
		Names: names, BranchPrefix: string(settings.BranchPrefix),
		TrustedBots: settings.TrustedBots, AutoReview: settings.AutoReview,
	}, cmp.Or(err, identityErr)
}

// SettingsReader lets config.Load read through GitHub's API.
func SettingsReader(
	ctx context.Context, get func(context.Context, string) ([]byte, error),
) func(string) ([]byte, error) {
	return func(path string) ([]byte, error) {
		data, err := get(ctx, path)
		if errors.Is(err, github.ErrNotFound) {
			return nil, fs.ErrNotExist
		}
		return data, err
	}
}
