package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
)

// userPackages lets Python find what pip install --user put beside ~/.local/bin.
func (s *shared) userPackages() map[string][]byte {
	files, lib := map[string][]byte{}, filepath.Join(s.host.home, ".local/lib")
	versions, _ := os.ReadDir(lib)
	for _, version := range versions {
		packages := filepath.Join(lib, version.Name(), "site-packages")
		if isFolder(packages) && s.config.Kind != Docker {
			files[filepath.Join(".local/lib", version.Name(), "site-packages/host.pth")] = []byte(packages + "\n")
		}
	}
	return files
}

// userGitFiles are the user's own git configuration files, and usual ignore file.
func (h host) userGitFiles() (configs []string, ignore string) {
	folder := filepath.Join(cmp.Or(h.getenv("XDG_CONFIG_HOME"), filepath.Join(h.home, ".config")), "git")
	configs = []string{filepath.Join(h.home, ".gitconfig"), filepath.Join(folder, "config")}
	return configs, filepath.Join(folder, "ignore")
}

// adoptGitSettings makes git inside commit as the user, and leave alone what the user ignores.
func (s *shared) adoptGitSettings(ctx context.Context) error {
	_, ignore := s.host.userGitFiles()
	config := gitconfig.New()
	for entry := range strings.SplitSeq(s.userGitSettings(ctx), "\x00") {
		name, value, _ := strings.Cut(entry, "\n")
		switch section, key, _ := strings.Cut(name, "."); name {
		case "user.name", "user.email", "core.autocrlf", "core.eol":
			config.SetOption(section, gitconfig.NoSubsection, key, value)
		case "core.excludesfile":
			ignore = s.host.expand("/", value)
		}
	}
	var text bytes.Buffer
	if err := gitconfig.NewEncoder(&text).Encode(config); err != nil {
		return err
	}
	return writeBelow(s.home, map[string]string{
		".gitconfig":         text.String(),
		".config/git/ignore": readSmall(ignore) + "\n",
	})
}

// userGitSettings asks git, which alone knows the conditional includes that apply. It runs no hook.
func (s *shared) userGitSettings(ctx context.Context) string {
	if configs, _ := s.host.userGitFiles(); !exists(configs[0]) && !exists(configs[1]) {
		return ""
	}
	for _, folder := range s.tools.path {
		if git := filepath.Join(folder, "git"); exists(git) && !within(resolve(git), s.config.Dir) {
			ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
			defer cancel()
			command := exec.CommandContext(ctx, git, "config", "--global", "--includes", "--null", "--list")
			command.Dir, command.Env = s.config.Dir, lookUp([]string{"HOME", "XDG_CONFIG_HOME"})
			settings, _ := command.Output() // without them, git inside has its defaults
			return string(settings)
		}
	}
	return ""
}
