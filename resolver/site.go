package resolver

import (
	"context"
	"path/filepath"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/job"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/site"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// MirrorsDir is the part of a Pipeline's CacheDir that holds git mirrors.
func MirrorsDir(cacheDir string) string { return filepath.Join(cacheDir, "mirrors") }

// HomesDir is the part that holds each repository's dependencies, in OWNER/NAME.
func HomesDir(cacheDir string) string { return filepath.Join(cacheDir, "homes") }

func (p *Pipeline) openSite(
	ctx context.Context, request Request, admitted admission, scope job.Scope, task record.Task, open *resources,
) (*site.Site, error) {
	settings := scope.Settings
	box := settings.SandboxFor(filepath.Join(admitted.scratch, "repo"), p.Settings)
	box.ScratchDir, box.CacheDir = admitted.scratch, admitted.homeCache
	if admitted.job.Subject().Foreign && len(settings.Secrets) > 0 {
		box.CacheDir = "" // an earlier set-up may have left a secret in its HOME
	}
	box.Network.ForgetSetup = admitted.forgetSetupHosts
	box.Hide = append(box.Hide, p.CredentialFiles...)
	place, err := site.Open(ctx, site.Options{
		Git: scope.Git, Trusted: task.Trusted, Frozen: task.Frozen, Sandbox: box, Secrets: request.secrets,
		Setup: string(settings.Setup), Check: string(settings.Check),
		History:       historyFor(request, admitted.fetched, task),
		SetupDeadline: time.Now().Add(settings.Timeout / 2),
		Discover:      p.discoverer(request, admitted, scope),
	})
	if err != nil {
		return nil, asSettingError(err)
	}
	open.add(place.Close)
	if kind := request.Trigger.Kind; kind == trigger.Review || kind == trigger.Plan {
		return place, nil // there will be no proof, so no recipe needs choosing
	}
	return place, place.CheckBase(task.Before)
}

// noticeLacking names what the checkout and the sandboxes had to do without.
func noticeLacking(log *event.Log, place *site.Site) {
	place.EndDiscovery() // so that the summary has all of its cost
	noticeNoHistory(log, place.HistoryError())
	noticePassedOver(log, place.Choice())
	for _, missing := range place.Missing() {
		why := record.Plain(string(missing.Reason))
		record.Tellf(log, "%s is missing from the checkout: %s.", record.Code(missing.Path), why)
	}
	for _, unmet := range place.UnmetVersions() {
		record.Tellf(log, "%s", record.Plain(unmet))
	}
	for _, refusal := range place.Refused() {
		why := record.Plain(refusal.Reason + "; " + refusal.Remedy)
		record.Tellf(log, "The sandbox could not reach %s: %s.", record.Code(refusal.Host), why)
	}
}

func sourcesOf(r recipe.Recipe) string {
	if r.Setup == "" || r.SetupFrom == r.CheckFrom {
		return record.Plain(r.CheckFrom)
	}
	return record.Plain(r.CheckFrom + " (with the set-up from " + r.SetupFrom + ")")
}

// noticePassedOver names each better recipe that did not work, such as the one of the repository's CI.
func noticePassedOver(log *event.Log, choice site.Choice) {
	for _, trial := range choice.PassedOver {
		if trial.Recipe.Check == "" {
			continue // nothing was detected
		}
		record.Tellf(log, "The recipe from %s was passed over for that from %s, because %s: %s",
			sourcesOf(trial.Recipe), sourcesOf(choice.Recipe),
			record.Plain(trial.Reason), record.Code(trial.Command))
	}
}
