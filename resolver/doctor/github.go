package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver"
	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/register"
)

// Credentials checks whom GitHub takes the bot for, and an App's registration.
func Credentials(host *github.Host, client *github.Client) Check {
	return Check{"github", func(ctx context.Context) (string, error) {
		if host.App() == nil {
			identity, err := client.Identity(ctx)
			return identity.Login + " on " + host.Endpoints().Server, err
		}
		app, err := host.App().Info(ctx)
		if err != nil {
			return "", err
		} else if lacking := lackingPermissions(app.Permissions); lacking != "" {
			return "", fmt.Errorf("the App lacks %s: add that under Permissions & events in the settings of %s",
				lacking, app.URL)
		}
		subscribed := func(event string) bool { return slices.Contains(app.Events, event) }
		missing := slices.DeleteFunc(register.Events(), subscribed)
		if len(missing) > 0 {
			return "", Caution(fmt.Sprintf("the App does not get the events %s, "+
				"which resolver serve needs and the Action does not: subscribe to them in the settings of %s",
				strings.Join(missing, ", "), app.URL))
		}
		return "the App " + app.Slug + " on " + host.Endpoints().Server, nil
	}}
}

func lackingPermissions(granted map[string]string) string {
	var lacking []string
	needed := register.Permissions()
	for _, scope := range slices.Sorted(maps.Keys(needed)) {
		if granted[scope] != needed[scope] && granted[scope] != "write" {
			lacking = append(lacking, scope+": "+needed[scope])
		}
	}
	return strings.Join(lacking, ", ")
}

// Repository checks the bot's access to a repository, and the settings on its default branch.
func Repository(host *github.Host, client *github.Client) Check {
	return Check{"repository", func(ctx context.Context) (string, error) {
		repository, err := client.Repository(ctx)
		if err != nil {
			return "", err
		} else if repository.Archived {
			return "", errors.New(client.FullName() + " is archived: unarchive it")
		}
		if err := checkInstallation(ctx, host.App(), repository); err != nil {
			return "", err
		} else if err := checkPush(ctx, client); err != nil {
			return "", err
		} else if _, err := config.Load(resolver.SettingsReader(ctx, client.File)); err != nil {
			return "", fmt.Errorf("on %s, %w", repository.DefaultBranch, err)
		}
		if may, err := client.ActionsMayOpenPullRequests(ctx); host.App() == nil && err == nil && !may {
			return "", Caution(`the Action could only push branches: turn on ` +
				`"Allow GitHub Actions to create and approve pull requests" at ` + client.URL() + "/settings/actions")
		}
		return fmt.Sprintf("can push to %s, and the settings on %s are valid",
			client.FullName(), repository.DefaultBranch), nil
	}}
}

// checkInstallation finds permissions that an App was given after it was installed.
func checkInstallation(ctx context.Context, app *github.App, repository github.Repository) error {
	if app == nil {
		return nil
	}
	installation, err := app.Installation(ctx, repository.Owner, repository.Name)
	if lacking := lackingPermissions(installation.Permissions); err == nil && lacking != "" {
		return fmt.Errorf("the App's installation lacks %s: an owner of %s must accept the App's permissions",
			lacking, repository.Owner)
	}
	return err
}

func checkPush(ctx context.Context, client *github.Client) error {
	options := git.Options{URL: client.GitURL(), Token: client.Token}
	err := withGit(ctx, options, func(repo *git.Repository) error { return repo.CheckPush(ctx) })
	if _, refused := errors.AsType[*git.RefusedError](err); refused {
		return fmt.Errorf("cannot push to %s: give the token write access, with the permission contents: write",
			client.FullName())
	}
	return err
}
