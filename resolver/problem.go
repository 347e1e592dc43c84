package resolver

import (
	"context"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/job/problem"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// Problem is an issue that is given as text, about one commit.
type Problem struct {
	// Repository is "owner/name".
	Repository string
	// URL is where git finds it, as an address or a folder. Token may be empty.
	URL, Token string
	// Commit is the base. The agent sees no history that is later.
	Commit string
	// Statement has the title on its first line.
	Statement string
}

// ForProblem makes a request that asks and tells GitHub nothing. Its result is
// the patch in the run's folder.
func (p *Pipeline) ForProblem(given Problem) Request {
	owner, name, _ := strings.Cut(given.Repository, "/")
	secrets := p.newSecrets()
	secrets.Hide(given.Token)
	asked := trigger.Trigger{Kind: trigger.Fix, Owner: owner, Repository: name}
	return Request{Trigger: asked, source: given, secrets: secrets}
}

func (Problem) authorize(context.Context, trigger.Trigger) error { return nil }

func (p Problem) admit(_ context.Context, request Request) (job.Job, error) {
	return problem.New(request.Trigger, p.Statement), nil
}

// fetch uses no cache, which could hold later commits and what was built from
// them. For the same reason the agent cannot reach what set-up has fetched from.
func (p Problem) fetch(ctx context.Context, _ trigger.Trigger, dir string) (f fetched, err error) {
	f.forgetSetupHosts, f.nothingLater = true, true
	token := func(context.Context) (string, error) { return p.Token, nil }
	if f.Git, err = git.Open(ctx, git.Options{Dir: dir, URL: p.URL, Token: token}); err != nil {
		return f, err
	}
	commits, err := f.Git.Fetch(ctx, p.Commit)
	f.Trusted = commits[p.Commit]
	if err == nil && f.Trusted == "" {
		err = fmt.Errorf("%s has no commit %s", p.URL, p.Commit)
	}
	return f, err
}

func (Problem) writer(Request) publish.Writer { return publish.DryRun{} }

func (Problem) close(context.Context) {}
