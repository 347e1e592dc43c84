package sandbox

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing/format/index"
)

// gitDirOf returns the outermost git folder that is or holds a path: a .git in the project, or one of the others.
func gitDirOf(path, project string, others []string) (gitDir string) {
	for _, other := range others {
		if within(path, other) {
			return other
		}
	}
	for step := path; len(step) > len(project); step = filepath.Dir(step) {
		if strings.EqualFold(filepath.Base(step), ".git") {
			gitDir = step
		}
	}
	return gitDir
}

// isRef takes a path from a git folder, with its first slash. Any name may follow refs and logs.
func isRef(path string) bool { return within(path, "/refs") || within(path, "/logs") }

func isGitObject(path string) bool {
	return strings.Contains(path+"/", "/objects/") && !isRef(path) && !strings.Contains(path, "/refs/")
}

// gitSetting returns the start of such a path that makes it a hook, configuration or a pointer to another's.
func gitSetting(path string) string {
	if isRef(path) {
		return ""
	}
	settings := []string{"hooks", "config", "config.worktree", "commondir", "gitdir", "alternates"}
	names := strings.Split(path, "/")
	for i, name := range names {
		if slices.Contains(settings, strings.ToLower(name)) {
			return strings.Join(names[:i+1], "/")
		}
	}
	return ""
}

// readIndex returns what git has staged. Even with an error, it has the entries before what it does not know.
func readIndex(path string) ([]*index.Entry, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var staged index.Index
	err = index.NewDecoder(file).Decode(&staged)
	return staged.Entries, err
}

// digestOfIndex leaves out the times in an index, which every git status writes anew.
func digestOfIndex(path string) (string, bool) {
	if filepath.Base(path) != "index" {
		return "", false
	}
	entries, err := readIndex(path)
	sum := sha256.New()
	for _, entry := range entries {
		fmt.Fprintln(sum, entry.Name, entry.Hash, entry.Mode, entry.Stage, entry.SkipWorktree, entry.IntentToAdd)
	}
	return fmt.Sprintf("index %x", sum.Sum(nil)), err == nil
}
