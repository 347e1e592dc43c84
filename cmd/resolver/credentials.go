package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/provider"
	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/github"
)

// getenv reads a credential or an endpoint by the name of its variable.
type getenv func(name string) string

func gitHubOptions(get getenv) github.Options {
	return github.Options{
		Endpoints: github.Endpoints{
			API:     get("GITHUB_API_URL"),
			GraphQL: get("GITHUB_GRAPHQL_URL"),
			Server:  get("GITHUB_SERVER_URL"),
		},
		Token:      strings.TrimSpace(get("GITHUB_TOKEN")),
		AppID:      get("GITHUB_APP_ID"),
		PrivateKey: get("GITHUB_APP_PRIVATE_KEY"),
	}
}

// credentials lists all that must never reach a log, a commit or a command.
func credentials(get getenv, keys ...string) []string {
	for _, name := range []string{"GITHUB_TOKEN", "GH_TOKEN", "GITHUB_WEBHOOK_SECRET", "LLM_API_KEY"} {
		keys = append(keys, strings.TrimSpace(get(name)))
	}
	keys = append(keys, provider.IdentitySecrets(get)...)
	key := strings.TrimSpace(get("GITHUB_APP_PRIVATE_KEY"))
	if content, err := os.ReadFile(key); err == nil {
		key = text.Decode(content)
	}
	return append(keys, strings.ReplaceAll(key, `\n`, "\n"))
}

func hideCredentials(secrets *secret.Registry, get getenv, keys ...string) {
	for _, credential := range credentials(get, keys...) {
		secrets.Hide(credential)
	}
}

// credentialFiles lists the files that variables name as keys. They may lie in
// a folder that a sandbox shows, such as /etc.
func credentialFiles(get getenv) (paths []string) {
	for _, name := range []string{
		"GITHUB_APP_PRIVATE_KEY", "GOOGLE_APPLICATION_CREDENTIALS",
		"AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
	} {
		path := strings.TrimSpace(get(name))
		if _, err := os.Stat(path); err == nil {
			path, _ = filepath.Abs(path) // the file was just found by this path
			paths = append(paths, path)
		}
	}
	return paths
}

// openModel returns the model and its keys.
func openModel(get getenv) (llm.Model, []string, error) {
	spec, err := provider.FromEnv(get)
	if err != nil {
		return nil, nil, wrong(err)
	}
	model, err := provider.Open(spec)
	if err != nil {
		return nil, nil, wrong(err)
	}
	return model, llm.Keys(model), nil
}
