//go:build integration

package sandbox

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

func onHost(t *testing.T, dir, script string) string {
	t.Helper()
	command := exec.Command("bash", "-ec", script)
	command.Dir = dir
	command.Env = append(lookUp([]string{"PATH"}), "HOME="+tempDir(t), "GIT_AUTHOR_NAME=A", "GIT_COMMITTER_NAME=A", "EMAIL=a@example.invalid")
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v: %s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// repository makes main, with the submodule lib and the linked work tree linked.
func repository(t *testing.T, parent string) {
	onHost(t, parent, `git init -q library; git -C library commit -qm first --allow-empty
		git init -q main; cd main; git -c protocol.file.allow=always submodule -q add ../library lib
		mkdir scripts; echo true > scripts/hook; ln -s ../../scripts/hook .git/hooks/pre-push
		git add .; git commit -qm first; git worktree add -q ../linked
		git config include.path ../shared.gitconfig; printf '[core]\nhooksPath = .husky/_\n' > shared.gitconfig
		git config extensions.worktreeConfig true
		git config http.https://example.invalid/.extraheader 'AUTHORIZATION: basic `+marker+`'
		git remote add origin https://`+marker+`@example.invalid/repo`)
}

const commit = `echo x > file; git add file; git commit -qm inside`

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
	onHost(t, config.Dir, "git init -q")
	ws := open(t, config)
	onHost(t, config.Dir, "git config user.name Changed")
	_, err := ws.Run(t.Context(), workspace.Command{Args: []string{"sleep", "60"}})
	expectError(t, err, ".git/config was replaced from outside")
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
	config.Dir = filepath.Join(config.Dir, "main", "scripts")
	expect(t, open(t, config), "ls -A ..", "scripts")
}
