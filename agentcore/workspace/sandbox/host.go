package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// host is what the machine shows to sandboxes and what it keeps from them.
type host struct {
	getenv func(string) string
	home   string
	// hidden are folders that no toolchain is taken from, and that are covered
	// wherever they lie in a visible folder.
	hidden []string
}

func systemFolders() []string {
	return []string{"/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"}
}

func inspectHost(getenv func(string) string, hide []string) host {
	h := host{getenv: getenv}
	if home := getenv("HOME"); home != "" {
		h.home = resolve(home)
	}
	for _, path := range slices.Concat(hide, runnerFolders(getenv)) {
		if path != "" {
			h.hidden = append(h.hidden, resolve(path))
		}
	}
	return h
}

// runnerFolders are those of a GitHub Actions runner: its checkouts, its command
// files and, when self-hosted, the installation with its credentials.
func runnerFolders(getenv func(string) string) []string {
	folders := []string{getenv("GITHUB_WORKSPACE"), getenv("RUNNER_WORKSPACE"), getenv("RUNNER_TEMP")}
	if temp := getenv("RUNNER_TEMP"); filepath.Base(temp) == "_temp" {
		work := filepath.Dir(temp)
		folders = append(folders, work)
		if installation := filepath.Dir(work); exists(installation, ".runner") && installation != getenv("HOME") {
			folders = append(folders, installation)
		}
	}
	return folders
}

// holdsHome reports whether folder is or contains the home folder, or is
// somebody else's, as happens under sudo.
func (h host) holdsHome(folder string) bool {
	isAnothers := filepath.Dir(folder) == "/home" && (exists(folder, ".profile") || exists(folder, ".ssh"))
	return within(h.home, folder) || folder == "/root" || isAnothers
}

// checkProject refuses a folder that cannot be handed over whole.
func (h host) checkProject(dir string) error {
	switch {
	case h.holdsHome(dir):
		return fmt.Errorf("%s holds the home folder, which a sandbox never shows: work in a project's own folder", dir)
	case slices.Contains(systemFolders(), dir) || withinAny(dir, []string{"/etc", "/proc", "/sys"}) ||
		slices.Contains([]string{"/", "/tmp", "/var", "/var/tmp", "/run", "/dev", "/home"}, dir):
		return fmt.Errorf("%s is a system folder: work in a project's own folder", dir)
	}
	return nil
}

// expand returns a full path for one that starts with ~/ or is relative to folder.
func (h host) expand(folder, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(h.home, rest)
	}
	return workspace.Abs(folder, path)
}

// parseMount reads an entry of Config.Mounts.
func (h host) parseMount(entry string) (source, target string, err error) {
	source, target, _ = strings.Cut(entry, ":")
	if strings.HasPrefix(source, "~/") {
		source = h.expand("", source)
	}
	if target == "" {
		target = source
	}
	absolute := filepath.IsAbs(source) && filepath.IsAbs(target)
	if !absolute || filepath.Clean(target) == "/" || strings.Contains(target, ":") {
		return "", "", fmt.Errorf("mounts: %q is not PATH or PATH:PATH-INSIDE, with absolute paths below /", entry)
	}
	if _, err := os.Stat(source); err != nil {
		return "", "", fmt.Errorf("mounts: %w", err)
	}
	target = filepath.Clean(target)
	if withinAny(target, systemFolders()) {
		target = resolve(target) // the links that lead there exist inside too
	}
	return resolve(source), target, nil
}
