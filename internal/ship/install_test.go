//go:build integration

package ship

import (
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
	"github.com/issueresolver/issue-resolver/internal/story"
)

// likeARelease has Go reuse what it compiled for the release.
var likeARelease = []string{"CGO_ENABLED=0", "GOFLAGS=-trimpath"}

// fixWith has an installed program fix an issue, from a folder that holds nothing.
func fixWith(t *testing.T, program string) {
	s := story.New(t)
	env := merged(s.GitHub.Env(s.GitHub.UserToken(story.Maintainer)), model(t), fakegithub.Env{"HOME": t.TempDir(), "PROGRAM": program})
	wantFix(t, s, sh(t, t.TempDir(), `"$PROGRAM" fix acme/calc#1`, env.List()...))
}

func TestAReleasesArchiveAndPackageWork(t *testing.T) {
	t.Parallel()
	dir, dist := t.TempDir(), "DIST="+release(t)
	story.Holds(t, sh(t, dir, `tar -xzf "$DIST/`+linuxTar+`"; ls; ./resolver --version; ldd resolver 2>&1 || true`, dist),
		"LICENSE", "resolver version "+tag, "not a dynamic executable")
	fixWith(t, filepath.Join(dir, "resolver"))
	story.Holds(t, sh(t, dir, `dpkg-deb -x "$DIST"/*.deb root; cmp root/usr/bin/resolver resolver; dpkg-deb -f "$DIST"/*.deb Depends`, dist), "git")
	sh(t, dir, `mkdir mac; tar -C mac -xzf "$DIST/resolver_darwin_$ARCH.tar.gz"; test -x mac/resolver-linux-$ARCH; cmp resolver mac/resolver-linux-$ARCH`, dist, "ARCH="+runtime.GOARCH)
}

func TestGoInstallFromACloneWorks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	version := sh(t, dir, `git clone -q "file://$FROM" clone; (cd clone; go install ./cmd/resolver); rm -rf clone; ./resolver --version`,
		append(likeARelease, "FROM="+source(t), "GOBIN="+dir)...)
	story.Holds(t, version, "resolver version v1.2.4-0.", sh(t, source(t), "git rev-parse --short=12 HEAD"))
	fixWith(t, filepath.Join(dir, "resolver"))
}

func TestAnotherModuleRunsTheManualsExample(t *testing.T) {
	t.Parallel()
	example := regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(read(source(t), "docs/library.md"))[1]
	// It starts with our versions, so that nothing has to be looked up.
	requirements := strings.Replace(read(source(t), "go.mod"), "github.com/"+repository, "example.com/user", 1)
	module := plant(t, t.TempDir(), map[string]string{"main.go": example, "go.mod": requirements, "go.sum": read(source(t), "go.sum")})
	sh(t, module, `go mod edit -require "$OURS@v0.0.0" -replace "$OURS=$FROM"; go build -o example`,
		append(likeARelease, "OURS=github.com/"+repository, "FROM="+source(t))...)

	server := fakemodel.Start(llmtest.New(story.Write("add.sh", story.Fixed), llmtest.Say("It adds now.")))
	defer server.Close()
	project := plant(t, t.TempDir(), story.Files())
	output := sh(t, project, `"$PROGRAM"; cat add.sh`, merged(server.Env(llm.Messages), fakegithub.Env{"PROGRAM": module + "/example"}).List()...)
	story.Holds(t, output, "finished It adds now.", strings.TrimSpace(story.Fixed))
}

func TestTheWorkflowThatInitWritesPassesActionlint(t *testing.T) {
	t.Parallel()
	dir := plant(t, t.TempDir(), map[string]string{".github/workflows/ci.yml": "name: 'C++: all'\non: push\n"})
	sh(t, dir, `git init -q; tar -xzf "$DIST/`+linuxTar+`" resolver; ./resolver init`, "DIST="+release(t))
	sh(t, dir, `actionlint .github/workflows/resolver.yml
		rm .github/actionlint.yaml; GITHUB_SERVER_URL=https://git.acme.example ./resolver init --force
		actionlint .github/workflows/resolver.yml`)
}
