package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"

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

// nearestWorkTree returns the folder with a .git that is or holds folder, or else the root folder.
func nearestWorkTree(folder string) string {
	for folder != "/" && !exists(folder, ".git") {
		folder = filepath.Dir(folder)
	}
	return folder
}

// trackedIn returns the full paths of the files that a work tree's index lists.
func trackedIn(workTree string) (paths []string) {
	gitDir := findGitDir(workTree)
	if gitDir == "" {
		return nil
	}
	entries, _ := readIndex(filepath.Join(gitDir, "index"))
	for _, entry := range entries {
		paths = append(paths, filepath.Join(workTree, entry.Name))
	}
	return paths
}

// enclosingWorkTree returns the repository above a folder, if that tracks files in it.
func enclosingWorkTree(folder string) string {
	top := nearestWorkTree(folder)
	if top == folder || !slices.ContainsFunc(trackedIn(top), func(path string) bool { return within(path, folder) }) {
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
