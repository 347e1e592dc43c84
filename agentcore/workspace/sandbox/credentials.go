package sandbox

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// credentialFiles are the places, in and beside the folders that a sandbox
// shows, where tools keep passwords. The proxy writes their useful settings
// into HOME.
func (t toolchains) credentialFiles() []string {
	files := []string{
		"/etc/environment", "/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml", "/etc/npmrc", "/usr/etc/npmrc",
		"/usr/local/etc/npmrc", "/etc/gitconfig", "/etc/apt/auth.conf", "/etc/apt/auth.conf.d",
		"/etc/maven/settings.xml",
		"/etc/docker", "/etc/kubernetes", "/etc/rancher", "/etc/ssl/private",
	}
	folders := slices.Clone(t.folders)
	for _, entry := range t.path {
		folders = append(folders, filepath.Dir(entry))
	}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		for _, name := range []string{
			".env", ".netrc", ".npmrc", "etc/npmrc", ".pypirc", "pip.conf", ".condarc",
			".git-credentials", ".git/config",
			"credentials", "credentials.toml", "conf/settings.xml", "gradle.properties",
		} {
			files = append(files, filepath.Join(folder, name))
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return !exists(file) })
}

// findPrivateFiles lists what the bot's user may read in the system folders, and
// not every user. Root is given the whole search. For others it covers the
// places of a service's settings, such as /etc/NAME/env, and is quick.
func (s *shared) findPrivateFiles() []string {
	var private []string
	if os.Geteuid() == 0 {
		private = privateIn(systemFolders(), math.MaxInt, nil)
	} else {
		private = privateIn([]string{"/etc", "/opt", "/usr/local/etc"}, 2, slices.Concat(s.tools.path, s.tools.folders))
	}
	given := []string{s.config.Dir}
	for _, mount := range s.named {
		given = append(given, mount.Source)
	}
	return slices.DeleteFunc(private, func(path string) bool { return withinAny(path, given) })
}

// privateIn looks depth levels down, and spares the folders that hold what is needed.
func privateIn(folders []string, depth int, needed []string) []string {
	var private []string
	for _, folder := range folders {
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Type() == fs.ModeSymlink {
				return nil
			}
			info, err := entry.Info()
			if err != nil {
				return nil
			}
			public := info.Mode()&0o004 != 0 && (!info.IsDir() || info.Mode()&0o001 != 0)
			isNeeded := func(tool string) bool { return within(tool, path) }
			onlyOurs := !public && (os.Geteuid() == 0 || unix.Access(path, unix.R_OK) == nil)
			if onlyOurs && !slices.ContainsFunc(needed, isNeeded) {
				private = append(private, path)
			}
			if info.IsDir() && (!public || strings.Count(path[len(folder):], "/") >= depth) {
				return fs.SkipDir
			}
			return nil
		})
	}
	return private
}
