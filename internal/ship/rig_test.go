//go:build integration

package ship

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
	"github.com/issueresolver/issue-resolver/internal/story"
)

const (
	repository = "issueresolver/issue-resolver"
	tag        = "v1.2.3"
	linuxTar   = "resolver_linux_" + runtime.GOARCH + ".tar.gz"
)

// shared holds what is made once for all tests, in folders named below.
var shared struct {
	dir             string
	source, release sync.Once
}

func TestMain(m *testing.M) {
	var err error
	if shared.dir, err = os.MkdirTemp("", "ship"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(shared.dir)
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sh runs a script that must succeed, and returns its output.
func sh(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func plant(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func read(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }

// source returns a repository of this work tree. Its branch main is one commit past the tag.
func source(t *testing.T) string {
	dir := filepath.Join(shared.dir, "source")
	shared.source.Do(func() {
		sh(t, "../..", `mkdir "$TO"
			git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -c | tar -C "$TO" -x
			cd "$TO" && git init -q -b main && git config user.name test && git config user.email test@example.com
			git add -A && git commit -q -m Release && git tag `+tag+` && git commit -q --allow-empty -m Later`,
			"TO="+dir, "GIT_CONFIG_GLOBAL=/dev/null")
	})
	return dir
}

// release returns the files of a snapshot of the tag. Each target would compile
// everything anew, so this machine's stands in for them all.
func release(t *testing.T) string {
	dir := filepath.Join(shared.dir, "release")
	shared.release.Do(func() {
		sh(t, shared.dir, `git clone -q -b `+tag+` "$FROM" release && cd release && goreleaser check`, "FROM="+source(t))
		var settings map[string]any
		if err := yaml.Unmarshal([]byte(read(dir, ".goreleaser.yaml")), &settings); err != nil {
			t.Fatal(err)
		}
		for _, build := range settings["builds"].([]any) {
			build.(map[string]any)["targets"] = []string{"linux_" + runtime.GOARCH}
		}
		plant(t, dir, map[string]string{".git/narrow.yaml": string(must(yaml.Marshal(settings)))})
		sh(t, dir, "goreleaser release --snapshot --parallelism=1 --skip=docker --config .git/narrow.yaml")
	})
	return filepath.Join(dir, "dist")
}

// model serves the script that fixes the story's issue, and returns the variables that reach it.
func model(t *testing.T, steps ...llmtest.Step) fakegithub.Env {
	server := fakemodel.Start(llmtest.New(append(steps, story.Fix()...)...))
	t.Cleanup(server.Close)
	return server.Env(llm.Messages)
}

func merged(envs ...fakegithub.Env) fakegithub.Env {
	all := fakegithub.Env{}
	for _, env := range envs {
		maps.Copy(all, env)
	}
	return all
}

func wantFix(t *testing.T, s *story.Story, log string) *fakegithub.Pull {
	t.Helper()
	pulls := s.Repo.Pulls()
	if len(pulls) != 1 || s.Repo.Files(pulls[0].Head)["add.sh"] != story.Fixed {
		t.Fatalf("no pull request fixes the issue: %v\n%s", pulls, log)
	}
	return pulls[0]
}
