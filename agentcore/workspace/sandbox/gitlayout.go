package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/format/index"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

func findGitDir(workTree string) string {
	dotGit := filepath.Join(workTree, ".git")
	if isFolder(dotGit) {
		return resolve(dotGit)
	}
	if path, ok := strings.CutPrefix(readSmall(dotGit), "gitdir: "); ok {
		return resolve(workspace.Abs(workTree, path))
	}
	return ""
}

// enclosingWorkTree returns the repository above a folder, if that tracks files in it.
func enclosingWorkTree(folder string) string {
	top := folder
	for top != "/" && !exists(top, ".git") {
		top = filepath.Dir(top)
	}
	gitDir := findGitDir(top)
	if top == folder || gitDir == "" {
		return ""
	}
	file, err := os.OpenFile(filepath.Join(gitDir, "index"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	var tracked index.Index
	_ = index.NewDecoder(file).Decode(&tracked) // the entries come before what it may not know
	if !slices.ContainsFunc(tracked.Entries, func(entry *index.Entry) bool { return within(filepath.Join(top, entry.Name), folder) }) {
		return ""
	}
	return top
}

func commonDir(gitDir string) string {
	return resolve(workspace.Abs(gitDir, readSmall(filepath.Join(gitDir, "commondir"))))
}

// belongsTo reports whether a git folder names the work tree as its own. Any
// .git file can point at somebody else's repository.
func belongsTo(gitDir, workTree string) bool {
	if back := readSmall(filepath.Join(gitDir, "gitdir")); back != "" {
		return resolve(filepath.Dir(workspace.Abs(gitDir, back))) == workTree && within(gitDir, commonDir(gitDir))
	}
	return workTreeOf(gitDir) == workTree && commonDir(gitDir) == gitDir
}

// workTreeOf returns the work tree of a submodule's git folder.
func workTreeOf(gitDir string) string {
	config, _ := readGitConfig(filepath.Join(gitDir, "config"))
	if path := config.Section("core").Option("worktree"); path != "" {
		return resolve(workspace.Abs(gitDir, path))
	}
	return ""
}

func readGitConfig(file string) (*gitconfig.Config, error) {
	config := gitconfig.New()
	text := strings.TrimPrefix(readSmall(file), "\ufeff")
	return config, gitconfig.NewDecoder(strings.NewReader(text)).Decode(config)
}
