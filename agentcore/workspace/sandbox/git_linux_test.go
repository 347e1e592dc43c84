//go:build integration

package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

func checkGit(t *testing.T, config Config) {
	repository(t, config.Dir)
	config.Dir = filepath.Join(config.Dir, "main")
	earlier, ws := open(t, config), open(t, config)
	must(t, earlier.Close())

	refuse(t, ws,
		"echo x > .git/hooks/pre-commit", "echo x > .git/hooks/pre-push", "echo x > scripts/hook", "mv scripts moved", "mv .git/hooks .git/moved",
		"git config core.pager x", "echo x >> .git/config", "rm .git/config", "echo x > .git/config.worktree", "echo x >> shared.gitconfig",
		"mv .git moved", "echo ../planted > .git/commondir", "echo x > .git/worktrees/linked/commondir",
		"echo x > .husky/_/pre-commit", "mv .husky moved", "ln .git/config alias",
		"echo x > .git/modules/lib/hooks/pre-commit", "git -C lib config core.pager x", "mv .git/modules .git/moved", "echo x > lib/.git", "mv lib moved")
	expect(t, ws, "git remote get-url origin", "https://example.invalid/repo")
	expectNoMarker(t, ws, "cat .git/config")
	succeed(t, ws, commit+"; git gc -q; cd lib; "+commit)
	onHost(t, config.Dir, "git status; git -C ../linked status; git -C lib status")

	must(t, ws.Close())
	if got := onHost(t, config.Dir, `test ! -e .git/commondir; grep -q `+marker+` .git/config; git log -1 --format=%s`); got != "inside" {
		t.Errorf("the last commit is %q", got)
	}
}

func checkReplacedConfig(t *testing.T, config Config) {
	onHost(t, config.Dir, "git init -q; git commit -qm first --allow-empty; git worktree add -q "+tempDir(t)+"/linked")
	ws := open(t, config)
	session := func(script string) (string, error) {
		result, err := ws.Run(t.Context(), workspace.Command{Shell: "agent", Args: []string{script}})
		return string(result.Output), err
	}
	succeed(t, ws, "echo kept > /tmp/note")
	for _, everyday := range []string{"git config branch.topic.remote origin", "git worktree remove linked"} {
		onHost(t, config.Dir, everyday)
		if output, err := session("sleep 60"); err != nil || !strings.Contains(output, "was restarted") {
			t.Fatalf("after %s: %q, %v", everyday, output, err)
		}
		if output, err := session("cat /tmp/note; git config branch.topic.remote"); err != nil || output != "kept\norigin\n" {
			t.Errorf("after %s: %q, %v", everyday, output, err)
		}
		refuse(t, ws, "echo x >> .git/config", "echo x > .git/commondir")
	}

	onHost(t, config.Dir, "git config core.pager changed")
	for range 2 {
		_, err := session("sleep 60")
		expectError(t, err, ".git/config was replaced from outside")
	}
}

func checkLinkedWorkTree(t *testing.T, config Config) {
	parent := config.Dir
	repository(t, parent)
	for _, name := range []string{"linked", "main/lib"} {
		config.Dir = filepath.Join(parent, name)
		ws := open(t, config)
		succeed(t, ws, commit)
		refuse(t, ws, "echo x > .git", "git config core.pager x", `echo x > "$(git rev-parse --git-common-dir)/hooks/pre-commit"`,
			`echo x > "$(git rev-parse --git-dir)/commondir"`, "cat "+parent+"/main/scripts/hook")
	}

	config.Dir = tempDir(t)
	plant(t, config.Dir, map[string]string{".git": "gitdir: " + parent + "/main/.git/worktrees/linked\n"})
	refuse(t, open(t, config), "ls "+parent+"/main/.git")
}

func checkSubfolder(t *testing.T, config Config) {
	repository(t, config.Dir)
	top := filepath.Join(config.Dir, "main")
	onHost(t, top, "git config core.hooksPath scripts/hooks; mkdir untracked; touch scripts/tool; git add scripts")
	config.Dir = filepath.Join(top, "scripts")
	ws := open(t, config)
	expect(t, ws, "echo x > tool; git diff --name-only; git log --format=%s", "scripts/tool\nfirst")
	expectNoMarker(t, ws, "cat ../.git/config")
	refuse(t, ws, "touch ../new", "touch ../.git/new", "echo x > hook", "mkdir -p hooks; echo x > hooks/pre-commit", "ls ../../library")

	config.Dir = filepath.Join(top, "untracked")
	expect(t, open(t, config), "ls -A ..", "untracked")
}

// The bot is killed first, and then two runs overlap.
func checkFolderIsLeftAsItWas(t *testing.T, config Config) {
	repository(t, config.Dir)
	config.Dir = filepath.Join(config.Dir, "main")
	const list = "find . | sort"
	before := onHost(t, config.Dir, list)
	killed := guardGit(config.Dir, inspectHost(os.Getenv, nil))
	abandoned, err := newScratch(config.ScratchDir)
	must(t, errors.Join(err, killed.err))
	closeAll(killed.files)
	for _, lock := range append(killed.placeholders.locks, abandoned.lock) {
		must(t, lock.Close())
	}
	onHost(t, config.Dir, "test -d .husky/_; git status; git -C lib status; git fsck")

	first, second := open(t, config), open(t, config)
	must(t, first.Close())
	refuse(t, second, "echo x > .husky/_/pre-commit", "echo x > .git/commondir")
	must(t, second.Close())
	if after := onHost(t, config.Dir, list); after != before {
		t.Errorf("the folder held\n%s\nand now holds\n%s", before, after)
	}
	expectEmpty(t, config.ScratchDir)
}

func TestTheUsersOwnSetUpWorksInside(t *testing.T) {
	home, config := tempDir(t), namespacesConfig(t)
	version := onHost(t, home, `/usr/bin/python3 -c 'import sys; print("python%d.%d" % sys.version_info[:2])'`)
	plant(t, home, map[string]string{
		".gitconfig": "[user]\nname = Ada\nemail = home@example.invalid\n[core]\nexcludesFile = ~/ignored\n" +
			"[includeIf \"gitdir:" + config.Dir + "/\"]\npath = work\n[github]\ntoken = " + marker,
		"work": "[user]\nemail = work@example.invalid\n", "ignored": "*.private\n",
		".local/bin/linter": "#!/usr/bin/python3\nimport linting", ".local/lib/" + version + "/site-packages/linting.py": "print('linted')",
		".local/share/uv/python/3/bin/python": "#!/bin/sh\necho managed",
	})
	onHost(t, config.Dir, "git init -q; touch notes.private; ln -s "+home+"/.local/share/uv/python/3/bin/python python")
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("PATH", home+"/.local/bin:/usr/local/bin:/usr/bin:/bin")
	ws := open(t, config)
	expect(t, ws, "linter; ./python; git add -A; git commit -qm x; git log --format='%an %ae'; git ls-files", "linted\nmanaged\nAda work@example.invalid\npython")
	expectNoMarker(t, ws, "git config --list")
}

func TestRenamingAFrozenFolderComesWithAdvice(t *testing.T) {
	t.Parallel()
	site := newSite(t, namespacesConfig(t))
	setUp(t, site, true, "git init -q; mkdir old; echo x > old/file; git add .; git commit -qm first")
	ws := layer(t, site)
	result, err := ws.Run(t.Context(), workspace.Command{Shell: "agent", Args: []string{"git mv old new"}})
	if must(t, err); !strings.HasSuffix(string(result.Output), renameAdvice) {
		t.Errorf("got %q", result.Output)
	}
	expect(t, ws, "mv old new; git add -A; git status -s", "R  old/file -> new/file")
}
