package resolver

import (
	"context"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/publish"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// source is where a request comes from and where its result goes: GitHub, or a
// problem that is given as text.
type source interface {
	// authorize returns a trigger.Ignored if the sender may not ask.
	authorize(ctx context.Context, request trigger.Trigger) error
	admit(ctx context.Context, request Request) (job.Job, error)
	// fetch makes the bare repository in dir. It returns that with an error too, for the caller to close.
	fetch(ctx context.Context, request trigger.Trigger, dir string) (fetched, error)
	writer(request Request) publish.Writer
	close(ctx context.Context)
}

// fetched is a repository, with what its source says of it.
type fetched struct {
	job.Repository
	// defaults are the settings that the repository's file overrides.
	defaults config.Layer
	// homeCache, if set, keeps dependencies from run to run.
	homeCache string
	// forgetSetupHosts closes the hosts that set-up used to the agent.
	forgetSetupHosts bool
	// nothingLater keeps all that came after Trusted out of the history.
	nothingLater bool
	compareURL   func(base, head string) string
}

func (p *Pipeline) newSecrets() *secret.Registry {
	secrets := secret.NewRegistry()
	for _, credential := range p.Credentials {
		secrets.Hide(credential)
	}
	return secrets
}
