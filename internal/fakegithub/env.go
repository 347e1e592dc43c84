package fakegithub

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// Env is a set of environment variables.
type Env map[string]string

// Get can stand in for os.Getenv.
func (e Env) Get(name string) string { return e[name] }

// List returns sorted NAME=value pairs, as exec.Cmd takes them.
func (e Env) List() []string {
	return each(slices.Sorted(maps.Keys(e)), func(name string) string { return name + "=" + e[name] })
}

// Env returns the variables that point a client at this server. An empty
// token leaves GITHUB_TOKEN out.
func (s *Server) Env(token string) Env {
	env := Env{"GITHUB_SERVER_URL": s.URL, "GITHUB_API_URL": s.APIURL, "GITHUB_GRAPHQL_URL": s.GraphQLURL}
	if token != "" {
		env["GITHUB_TOKEN"] = token
	}
	return env
}

// Env returns the variables with which a client acts as the App.
func (a *App) Env() Env {
	env := a.server.Env("")
	env["GITHUB_APP_ID"] = strconv.FormatInt(a.ID, 10)
	env["GITHUB_APP_PRIVATE_KEY"] = a.PrivateKey
	env["GITHUB_WEBHOOK_SECRET"] = a.WebhookSecret
	return env
}

// ActionEnv returns what a step sees in a workflow run that the event started,
// with token as GITHUB_TOKEN. It writes the event file, and empty files for
// GITHUB_OUTPUT and GITHUB_STEP_SUMMARY, in a folder that goes with the server.
func (e *Event) ActionEnv(token string) Env {
	s := e.repo.server
	dir := must(os.MkdirTemp(s.dir, "job-"))
	env := s.Env(token)
	files := map[string][]byte{"GITHUB_EVENT_PATH": e.Payload, "GITHUB_OUTPUT": nil, "GITHUB_STEP_SUMMARY": nil}
	for name, content := range files {
		env[name] = filepath.Join(dir, name)
		check(os.WriteFile(env[name], content, 0o600))
	}
	maps.Copy(env, Env{
		"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": e.Name, "GITHUB_ACTOR": e.Sender,
		"GITHUB_REPOSITORY": e.repo.FullName, "GITHUB_REPOSITORY_OWNER": e.repo.Owner,
		"GITHUB_RUN_ID": strconv.FormatInt(s.newWideID(), 10), "GITHUB_RUN_ATTEMPT": "1",
	})
	return env
}
