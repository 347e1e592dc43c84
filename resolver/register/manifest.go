// Package register creates the GitHub App through GitHub's manifest flow, in
// which a person's browser carries a description to GitHub and a code back.
package register

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

const homepage = "https://github.com/issueresolver/issue-resolver"

// Permissions returns the least that the pipeline needs. Without "workflows",
// GitHub itself refuses a change to a workflow.
func Permissions() map[string]string {
	return map[string]string{
		"actions": "read", "contents": "write", "issues": "write", "metadata": "read", "pull_requests": "write",
	}
}

// Events returns the events that can start or stop a run, and push, which tells
// the server that a settings file may have changed.
func Events() []string {
	events := trigger.Events()
	events["push"] = nil
	return slices.Sorted(maps.Keys(events))
}

// App describes the App to be made.
type App struct {
	// Name may be empty, or changed on GitHub's page.
	Name string
	// Organization owns the App. If empty, the person who is logged in does.
	Organization string
	// Server is the public address of resolver serve. If empty, the App gets no
	// events, and only lends its identity to the Action.
	Server string
}

func (a App) manifest(redirect string) (map[string]any, error) {
	permissions := Permissions()
	// A run can do without these, which show it the checks of services other than Actions.
	permissions["checks"], permissions["statuses"] = "read", "read"
	manifest := map[string]any{
		"url": homepage, "redirect_url": redirect, "public": false, "default_permissions": permissions,
	}
	if a.Name != "" {
		manifest["name"] = a.Name
	}
	if a.Server == "" {
		return manifest, nil
	}
	hook, err := webhookURL(a.Server)
	manifest["hook_attributes"], manifest["default_events"] = map[string]any{"url": hook, "active": true}, Events()
	return manifest, err
}

// Check finds the mistakes that can be found without GitHub.
func (a App) Check() error {
	_, err := a.manifest("")
	return err
}

func webhookURL(server string) (string, error) {
	server = strings.TrimSpace(server)
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	address, err := url.Parse(server)
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		return "", errors.New("the server's address must be one that GitHub can reach, " +
			"such as https://resolver.example.com")
	}
	address.Path, address.Fragment = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/webhook")+"/webhook", ""
	return address.String(), nil
}

// formPath is the page on GitHub that takes the manifest.
func (a App) formPath() string {
	if a.Organization == "" {
		return "/settings/apps/new"
	}
	return "/organizations/" + url.PathEscape(strings.TrimPrefix(a.Organization, "@")) + "/settings/apps/new"
}
