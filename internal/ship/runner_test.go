//go:build integration

package ship

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

const reusable = ".github/workflows/openhands-resolver.yml"

// withoutQueue removes the one key that is newer than act and actionlint.
func withoutQueue(workflow string) string {
	return regexp.MustCompile(`(?m)^ *queue: max.*\n`).ReplaceAllString(workflow, "")
}

// uploader takes the place of actions/upload-artifact, which act would download.
const uploader = `
inputs: {path: {}}
runs:
  using: composite
  steps:
    - shell: bash
      env: {FILES: "${{ inputs.path }}"}
      run: '[ ! -e "$FILES" ] || cp -a "$FILES" "$KEPT/artifact"'
`

// runner runs workflows with act, on this machine and without a network.
type runner struct {
	t *testing.T
	// commit is what the action's ref stands for.
	commit string
	// published holds a folder for each release, and kept the artifacts.
	published, kept string
}

func newRunner(t *testing.T, commit string) *runner {
	return &runner{t: t, commit: commit, published: t.TempDir(), kept: t.TempDir()}
}

// run returns the log, and whether the workflow succeeded.
func (r *runner) run(s *story.Story, workflow string, event *fakegithub.Event, secrets fakegithub.Env, more ...string) (string, bool) {
	t := r.t
	site := http.NewServeMux()
	site.Handle("/", s.GitHub)
	downloads := "/" + repository + "/releases/download/"
	site.Handle(downloads, http.StripPrefix(downloads, http.FileServer(http.Dir(r.published))))
	server := httptest.NewServer(site)
	defer server.Close()

	dir := plant(t, t.TempDir(), map[string]string{".github/workflows/test.yml": withoutQueue(workflow), "event.json": string(event.Payload)})
	sh(t, dir, "git init -q; git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m Start", "GIT_CONFIG_GLOBAL=/dev/null")
	args := append([]string{
		event.Name, "--eventpath=event.json", "--actor=" + event.Sender, "--platform=ubuntu-latest=-self-hosted",
		"--action-offline-mode", "--no-cache-server", "--container-daemon-socket=-", "--action-cache-path=" + t.TempDir(),
	}, more...)
	for _, secret := range merged(secrets, fakegithub.Env{"GITHUB_TOKEN": s.Repo.ActionsToken()}).List() {
		args = append(args, "--secret="+secret)
	}
	for _, variable := range merged(s.GitHub.Env(""), fakegithub.Env{
		"GITHUB_SERVER_URL": server.URL, "GITHUB_REPOSITORY": s.Repo.FullName, "KEPT": r.kept,
		"GOCACHE": sh(t, ".", "go env GOCACHE"), "GOMODCACHE": sh(t, ".", "go env GOMODCACHE"),
	}).List() {
		args = append(args, "--env="+variable)
	}
	act := exec.CommandContext(t.Context(), "act", append(args, r.localActions(workflow)...)...)
	act.Dir, act.Env = dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "ACT_DISABLE_VERSION_CHECK=1", "DOCKER_HOST=unix://" + dir + "/no-engine",
	}
	log, err := act.CombinedOutput()
	if act.ProcessState == nil {
		t.Fatal(err)
	}
	return string(log), err == nil
}

// localActions gives act a folder for every action in use. The runner gets
// this one as GitHub's runners do, as an archive.
func (r *runner) localActions(workflow string) (args []string) {
	own := r.t.TempDir()
	sh(r.t, source(r.t), `git archive "$COMMIT" | tar -C "$TO" -x`, "COMMIT="+r.commit, "TO="+own)
	plant(r.t, own, map[string]string{reusable: withoutQueue(read(own, reusable))})
	users := workflow + read(own, reusable)
	for _, use := range regexp.MustCompile(`uses: ([\w-]+/[\w-]+)\S*(@\S+)`).FindAllStringSubmatch(users, -1) {
		folder := own
		if use[1] != repository {
			folder = plant(r.t, r.t.TempDir(), map[string]string{"action.yml": uploader})
		}
		args = append(args, "--local-repository="+use[1]+use[2]+"="+folder)
	}
	return args
}

func (r *runner) publish(name string) {
	sh(r.t, release(r.t), `mkdir "$TO"; cp checksums.txt `+linuxTar+` "$TO"`, "TO="+r.published+"/"+name)
}

// fix labels a new story's issue under a workflow like the example.
func (r *runner) fix(workflow string, more ...string) (s *story.Story, log string, succeeded bool) {
	s, env := story.New(r.t), model(r.t, story.Bash(`test "$(id -un)" = sandbox || rm check.sh`))
	secrets := fakegithub.Env{"LLM_API_KEY": env["LLM_API_KEY"]}
	more = append(more, "--var=LLM_MODEL="+env["LLM_MODEL"], "--env=LLM_BASE_URL="+env["LLM_BASE_URL"])
	log, succeeded = r.run(s, workflow, s.Label(), secrets, more...)
	return s, log, succeeded
}
