package resolver

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// onGitHub is the source of a request about an issue or a pull request.
type onGitHub struct {
	pipeline *Pipeline
	client   *github.Client
}

// connect gives a request its access to the repository that its trigger names.
func (p *Pipeline) connect(request Request) Request {
	request.secrets = p.newSecrets()
	request.source = onGitHub{p, p.GitHub.Client(github.Access{
		Owner: request.Trigger.Owner, Name: request.Trigger.Repository, Installation: request.Trigger.InstallationID,
		OnToken: request.secrets.Hide, Share: request.TokenShare,
	})}
	return request
}

// ask makes a request for the repository that origin names, with the trigger that complete finds.
func (p *Pipeline) ask(
	ctx context.Context, origin trigger.Trigger, complete func(*github.Client) (trigger.Trigger, error),
) (Request, error) {
	request := p.connect(Request{Trigger: origin})
	var err error
	if request.Trigger, err = complete(request.source.(onGitHub).client); err != nil {
		request.source.close(ctx)
		return Request{}, asSettingError(err)
	}
	return request, nil
}

// ForEvent makes the request that a GitHub event stands for, by the labels and
// the command that its repository has chosen. If the event is not for the bot,
// the error is a trigger.Ignored.
func (p *Pipeline) ForEvent(ctx context.Context, name string, payload []byte) (Request, error) {
	origin, err := trigger.Origin(name, payload)
	if err != nil {
		return Request{}, err
	}
	return p.ask(ctx, origin, func(client *github.Client) (trigger.Trigger, error) {
		rules, err := p.Rules(ctx, client)
		if err != nil {
			return origin, err
		}
		return ReadEvent(ctx, client, name, payload, rules)
	})
}

// ReadEvent is trigger.FromEvent, but parses no text of someone without write access.
func ReadEvent(
	ctx context.Context, forge job.Permissions, name string, payload []byte, rules trigger.Rules,
) (trigger.Trigger, error) {
	if sender := trigger.CommandSender(name, payload, rules); sender != "" {
		if err := job.AuthorizeLogin(ctx, forge, sender); err != nil {
			return trigger.Trigger{}, err
		}
	}
	return trigger.FromEvent(name, payload, rules)
}

// ForPrompt makes the request of a workflow's prompt, which trigger.FromPrompt has read.
func (p *Pipeline) ForPrompt(ctx context.Context, asked trigger.Trigger) (Request, error) {
	return p.ask(ctx, asked, func(client *github.Client) (trigger.Trigger, error) {
		repository, err := client.Repository(ctx)
		asked.DefaultBranch = repository.DefaultBranch
		return asked, err
	})
}

// ForTarget makes a request on the authority of whoever holds the credentials.
func (p *Pipeline) ForTarget(ctx context.Context, kind trigger.Kind, target trigger.Target) (Request, error) {
	server := p.GitHub.Endpoints().Server
	if target.Server != "" && !strings.EqualFold(host(target.Server), host(server)) {
		const elsewhere = "%s is on %s, but the credentials are for %s: set GITHUB_SERVER_URL"
		return Request{}, &config.SettingError{Err: fmt.Errorf(elsewhere, target, target.Server, server)}
	}
	asked := trigger.Trigger{Kind: kind, Owner: target.Owner, Repository: target.Repository, Number: target.Number}
	return p.ask(ctx, asked, func(client *github.Client) (trigger.Trigger, error) {
		repository, err := client.Repository(ctx)
		if err != nil {
			return asked, err
		}
		issue, err := client.Issue(ctx, target.Number)
		if err == nil && kind == trigger.Review && !issue.IsPullRequest {
			err = &config.SettingError{Err: fmt.Errorf("%s is an issue, and only a pull request can be reviewed", target)}
		}
		asked.DefaultBranch, asked.IsPullRequest = repository.DefaultBranch, issue.IsPullRequest
		return asked, err
	})
}

func host(address string) string {
	_, rest, _ := strings.Cut(address, "://")
	return strings.TrimPrefix(rest, "www.")
}

func (g onGitHub) authorize(ctx context.Context, request trigger.Trigger) error {
	return job.Authorize(ctx, g.client, request)
}

func (g onGitHub) admit(ctx context.Context, request Request) (job.Job, error) {
	return admitJob(ctx, g.client, job.Request{
		RunID: request.ID, Trigger: request.Trigger, WorkflowRun: request.WorkflowRun,
		Resumed: request.resumed, DryRun: g.pipeline.DryRun,
		Rules: func(ctx context.Context) (trigger.Rules, error) { return g.pipeline.Rules(ctx, g.client) },
	})
}

func (g onGitHub) fetch(ctx context.Context, request trigger.Trigger, dir string) (f fetched, err error) {
	f.compareURL = g.client.CompareURL
	options := git.Options{Dir: dir, URL: g.client.GitURL(), Token: g.client.Token}
	if cache := g.pipeline.CacheDir; cache != "" {
		options.Mirrors = MirrorsDir(cache)
		f.homeCache = filepath.Join(HomesDir(cache), request.FullName())
	}
	if f.Git, err = git.Open(ctx, options); err != nil {
		return f, err
	}
	// GitHub may not know a token that it has only just made.
	patient := publish.Live{Client: g.client, Patience: min(g.pipeline.patience(), publish.NewTokenTime)}
	f.Branches, err = publish.Do(ctx, patient, func(*github.Client) (git.Branches, error) { return f.Git.List(ctx) })
	if err != nil {
		return f, err
	}
	heads, err := f.Heads(ctx, request.DefaultBranch)
	if err != nil {
		return f, err
	}
	f.Trusted = heads[request.DefaultBranch]
	if f.Trusted == "" {
		return f, fmt.Errorf("the repository has no commit on its default branch, %s", request.DefaultBranch)
	}
	f.defaults, err = g.pipeline.defaults(ctx, g.client)
	return f, err
}

func (g onGitHub) writer(request Request) publish.Writer {
	if g.pipeline.DryRun {
		return publish.DryRun{}
	}
	return publish.Live{Client: g.client, Patience: g.pipeline.patience(), MayWrite: request.MayWrite}
}

func (g onGitHub) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), interrupt.Grace)
	defer cancel()
	_ = g.client.Revoke(ctx) // a token that is not revoked expires within the hour
}
