//go:build integration

package action

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/story"
)

// world makes a repository of the Action in which main is one commit past v1.2.3. Its program only prints a
// version, so that building it is quick. Then it gives a test's script these functions:
//
//	publish TAG       serves a release whose program has TAG as its version
//	use REF [COMMIT]  fetches the Action as a runner does, and installs
//	checkout          clones it into work, for uses: ./
//	bare              leaves neither curl nor Go on PATH
const world = `
git init -q -b main source
mkdir -p source/{internal/{action,version},cmd/resolver} temp
(cd "$PROJECT"; cp --parents .gitattributes internal/action/install.sh internal/version/archive.txt "$OLDPWD/source")
echo 'module example.com/resolver' >source/go.mod
echo 'package main; import "syscall"; func main() { syscall.Write(1, []byte("resolver of the source")) }' >source/cmd/resolver/main.go
git -C source add -A; git -C source commit -qm Release; git -C source tag v1.2.3; git -C source commit -q --allow-empty -m Later
TAGGED=$(git -C source rev-parse v1.2.3) HEAD=$(git -C source rev-parse main)
RELEASES=$PWD/served/acme/bot/releases/download ARCHIVE=resolver_linux_amd64.tar.gz
sum() { sha256sum <"$1" | cut -d ' ' -f 1; }
publish() (
	mkdir -p "$RELEASES/$1"; cd "$RELEASES/$1"
	printf '#!/bin/sh\necho resolver %s\n' "$1" >resolver; chmod +x resolver
	tar -czf $ARCHIVE resolver; sha256sum $ARCHIVE >checksums.txt
)
use() {
	mkdir -p "_actions/acme/bot/$1"
	git -C source archive "${2:-$1}" | tar -xC "_actions/acme/bot/$1"
	"_actions/acme/bot/$1/internal/action/install.sh"
}
bare() {
	mkdir bin; for name in bash dirname git tar mkdir rm tail; do ln -s "$(command -v $name)" bin; done; PATH=$PWD/bin
}
checkout() { git clone -q source work; git -C work remote set-url origin "$GITHUB_SERVER_URL/acme/bot"; }
`

// sh runs a script in a folder, and returns its output and whether it succeeded.
func sh(t *testing.T, dir, script string, env ...string) (string, bool) {
	project, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	command.Dir, command.Env = dir, append(env, "PATH="+os.Getenv("PATH"), "HOME="+dir, "PROJECT="+project)
	output, err := command.CombinedOutput()
	return string(output), err == nil
}

func TestInstall(t *testing.T) {
	t.Parallel()
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	const built = "Using resolver of the source, built from source."
	for _, test := range []struct {
		name, script string
		succeeds     bool
		says         []string
	}{
		{"a branch", `publish v1.2.3; publish build-$TAGGED; publish build-$HEAD; use main | sed "s/$HEAD/HEAD/g"`, true, []string{"Using resolver build-HEAD, downloaded from acme/bot build-HEAD"}},
		{"a commit", `publish build-$HEAD; use $HEAD`, true, []string{"Using resolver build-"}},
		{"a tag", `publish v1.2.3; publish build-$TAGGED; use v1.2.3`, true, []string{"Using resolver v1.2.3,"}},
		{"a release's commit, whose prerelease has expired", `publish v1.2.3; git -C source tag build-$TAGGED $TAGGED; use $TAGGED`, true, []string{"Using resolver v1.2.3,"}},
		{"a moving tag", `publish v1.2.3; use v1 v1.2.3`, true, []string{"Using resolver v1.2.3,"}},
		{"a tag that is not released yet", `publish build-$TAGGED; use v1.2.3`, true, []string{"Using resolver build-"}},
		{"a commit before any tag", `git -C source tag -d v1.2.3; publish build-$HEAD; use main`, true, []string{"Using resolver build-"}},
		{"within another action", `publish v1.2.3; ACTION_REPOSITORY=acme/outer ACTION_REF=v9.9.9 use v1.2.3`, true, []string{"Using resolver v1.2.3,"}},
		{"twice in a job", `publish v1.2.3; publish build-$HEAD; use main; use v1.2.3; temp/resolver-program/resolver | grep -x 'resolver v1.2.3'`, true, nil},
		{"a checkout", `publish build-$HEAD; checkout; work/internal/action/install.sh`, true, []string{"Using resolver build-"}},

		{"a changed checkout", `publish build-$HEAD; checkout; echo >>work/go.mod; work/internal/action/install.sh`, true, []string{"::warning", "not an unchanged commit", built}},
		{"a copy without history", `publish build-$HEAD; checkout; rm -rf work/.git; work/internal/action/install.sh`, true, []string{"not an unchanged commit", built}},
		{"a commit that is not green yet", `publish build-$TAGGED; use main`, true, []string{"::warning", "Tried build-", "404", "when its CI passes", built}},
		{"a login page", `publish build-$HEAD; echo '<html>Sign in' >$RELEASES/build-$HEAD/checksums.txt; use main`, true, []string{"checksums.txt does not list", built}},
		{"neither curl nor Go", `publish build-$HEAD; bare; use main`, false, []string{"::error", "curl is not installed", "needs Go", "binary-sha256"}},
		{"a broken build", `checkout; echo broken >>work/cmd/resolver/main.go; work/internal/action/install.sh`, false, []string{"Building resolver failed"}},
		{"a damaged release", `publish v1.2.3; publish build-$TAGGED; echo >>$RELEASES/v1.2.3/$ARCHIVE; use v1.2.3`, false, []string{"does not match its checksum"}},
		{"Windows", `RUNNER_OS=Windows use main`, false, []string{"no build for Windows", "Use a Linux runner"}},

		{"a named archive", `publish own; publish build-$HEAD
			BINARY=$GITHUB_SERVER_URL/acme/bot/releases/download/own/$ARCHIVE BINARY_SHA256=$(sum $RELEASES/own/$ARCHIVE) use main`, true, []string{"Using resolver own, named by"}},
		{"a named program", `publish own; install -m 444 $RELEASES/own/resolver './-my file'
			BINARY='-my file' BINARY_SHA256=$(sum './-my file' | tr a-f A-F) use main`, true, []string{"Using resolver own, named by"}},
		{"a named file that differs", `publish own; BINARY=$RELEASES/own/resolver BINARY_SHA256=$(sum source/go.mod) use main`, false, []string{"does not match binary-sha256"}},
		{"a named file that is no program", `head -c 99 /dev/zero >zeros; BINARY=zeros BINARY_SHA256=$(sum zeros) use main`, false, []string{"does not start", "linux_amd64"}},
		{"a named file that is missing", `BINARY=gone BINARY_SHA256=$(sum source/go.mod) use main`, false, []string{"nor a file"}},
		{"a named address that is missing", `BINARY=$GITHUB_SERVER_URL/gone?key=hunter2 BINARY_SHA256=$(sum source/go.mod) use main`, false, []string{"could not be downloaded", "404"}},
		{"a binary without a checksum", `publish own; BINARY=$RELEASES/own/resolver use main`, false, []string{"go together"}},
		{"a checksum without a binary", `publish build-$HEAD; BINARY_SHA256=$(sum source/go.mod) use main`, false, []string{"go together"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			server := httptest.NewServer(http.FileServer(http.Dir(dir + "/served")))
			defer server.Close()
			log, succeeded := sh(t, dir, world+test.script,
				"GITHUB_SERVER_URL="+server.URL, "RUNNER_TEMP="+dir+"/temp", "RUNNER_OS=Linux", "RUNNER_ARCH=X64", "BINARY=", "BINARY_SHA256=",
				"GOCACHE="+strings.TrimSpace(string(cache)), "GOPROXY=off", "EMAIL=a@example.com", "GIT_AUTHOR_NAME=A", "GIT_COMMITTER_NAME=A")
			if succeeded != test.succeeds || !succeeded && strings.Contains(log, "Using") {
				t.Errorf("succeeded: %t\n%s", succeeded, log)
			}
			story.Holds(t, log, test.says...)
			story.Lacks(t, log, "hunter2")
		})
	}
}

func TestTheScriptsPassShellcheckAndUseNoOtherAction(t *testing.T) {
	t.Parallel()
	if log, ok := sh(t, t.TempDir(), `cd "$PROJECT"; shellcheck internal/action/*.sh; ! grep -E '^[ -]*uses:' action.yml`); !ok {
		t.Error(log)
	}
}
