package resolver

import (
	"context"

	"github.com/issueresolver/issue-resolver/resolver/briefing"
	"github.com/issueresolver/issue-resolver/resolver/discover"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/site"
)

// discoverer returns what looks for a recipe if no detected one works. It is given nothing of the issue.
func (p *Pipeline) discoverer(
	request Request, admitted admission, scope job.Scope,
) func(context.Context, *site.Discovery) {
	return discover.Finder{
		Model: p.Model, Settings: scope.Settings, Sandbox: briefing.Sandbox(scope.Settings, !admitted.forgetSetupHosts),
		Secrets: request.secrets, Budget: request.budget, Log: request.Log,
		Memory: p.Recipes, Owner: request.Trigger.Owner, Repository: request.Trigger.Repository,
	}.Find
}
