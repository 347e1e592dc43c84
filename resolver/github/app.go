package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	gh "github.com/google/go-github/v66/github"
	"golang.org/x/oauth2"
)

// App makes the calls that a GitHub App makes as itself.
type App struct {
	rest    *gh.Client
	minting *ghinstallation.AppsTransport
	info    cached[AppInfo]
}

// AppInfo describes a registered App.
type AppInfo struct {
	ID          int64             `json:"id"`
	Slug        string            `json:"slug"`
	Name        string            `json:"name"`
	URL         string            `json:"html_url"`
	Owner       Account           `json:"owner"`
	Permissions map[string]string `json:"permissions"` // such as "contents": "write"
	Events      []string          `json:"events"`
}

// Account is a user or an organisation.
type Account struct {
	Login string `json:"login"`
}

// Installation is an App's access to one account.
type Installation struct {
	ID          int64             `json:"id"`
	Account     Account           `json:"account"`
	Permissions map[string]string `json:"permissions"`
}

// AppCredentials are what GitHub gives, once, for a newly registered App.
type AppCredentials struct {
	AppInfo
	PrivateKey    string `json:"pem"`
	WebhookSecret string `json:"webhook_secret"`
}

func newApp(h *Host, appID, key string) (*App, error) {
	id, err := strconv.ParseInt(appID, 10, 64)
	if err != nil || id <= 0 {
		return nil, errors.New(`GITHUB_APP_ID is not a number; set it to the "App ID" on the App's settings page`)
	}
	pem, err := readPrivateKey(key)
	if err != nil {
		return nil, err
	}
	signing, err := ghinstallation.NewAppsTransport(h.network, id, pem)
	if err != nil {
		return nil, errNotAKey
	}
	minting, err := ghinstallation.NewAppsTransport(retryTransport{h.network}, id, pem)
	if err != nil {
		return nil, errNotAKey
	}
	minting.BaseURL = h.endpoints.API
	return &App{rest: newREST(h.endpoints, signing), minting: minting}, nil
}

var errNotAKey = errors.New(
	"GITHUB_APP_PRIVATE_KEY is not an RSA private key; use the whole .pem file from the App's settings page")

// mintTimeout ends the retries for a token while the App's signature on the request is still valid.
const mintTimeout = 80 * time.Second

// installationToken makes a token that reaches one repository.
func (a *App) installationToken(ctx context.Context, installation int64, repository string) (*oauth2.Token, error) {
	minting := *a.minting // ghinstallation writes to it
	source := ghinstallation.NewFromAppsTransport(&minting, installation)
	source.InstallationTokenOptions = &gh.InstallationTokenOptions{Repositories: []string{repository}}
	limited, cancel := context.WithTimeout(repeatable(ctx), mintTimeout)
	defer cancel()
	token, err := source.Token(limited)
	if failed, ok := errors.AsType[*ghinstallation.HTTPError](err); ok {
		switch {
		case failed.Response != nil:
			return nil, gh.CheckResponse(failed.Response)
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case limited.Err() != nil:
			return nil, connectionError{limited.Err()}
		}
		return nil, failed.RootCause
	}
	if err != nil {
		return nil, err
	}
	expiry, _, err := source.Expiry()
	return &oauth2.Token{AccessToken: token, Expiry: expiry}, err
}

// Info gives the App's slug, permissions and events.
func (a *App) Info(ctx context.Context) (AppInfo, error) {
	return a.info.get(ctx, func(ctx context.Context) (info AppInfo, err error) {
		err = call(ctx, a.rest, http.MethodGet, "app", nil, &info)
		return info, explain(err, "read the App", "")
	})
}

// Installation finds the installation that covers a repository.
func (a *App) Installation(ctx context.Context, owner, name string) (Installation, error) {
	var installation Installation
	path := "repos/" + url.PathEscape(owner) + "/" + url.PathEscape(name) + "/installation"
	err := call(ctx, a.rest, http.MethodGet, path, nil, &installation)
	action := "find the App's installation for " + owner + "/" + name
	if status, message := refusal(err); status == http.StatusNotFound {
		remedy := "install the App on that repository"
		return installation, &Error{Action: action, Status: status, Message: message, Remedy: remedy}
	}
	return installation, explain(err, action, "")
}

// ConvertManifest trades the code from GitHub's manifest flow for the new App's
// credentials. It needs no credentials itself.
func ConvertManifest(ctx context.Context, endpoints Endpoints, code string) (AppCredentials, error) {
	var credentials AppCredentials
	endpoints, err := endpoints.Complete()
	if err != nil {
		return credentials, err
	}
	path := "app-manifests/" + url.PathEscape(code) + "/conversions"
	err = call(repeatable(ctx), newREST(endpoints, newNetwork()), http.MethodPost, path, nil, &credentials)
	const action = "finish registering the App"
	if status, message := refusal(err); status == http.StatusNotFound {
		remedy := "the code works once, within an hour; start again"
		return credentials, &Error{Action: action, Status: status, Message: message, Remedy: remedy}
	}
	return credentials, explain(err, action, "")
}
