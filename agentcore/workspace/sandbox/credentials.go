package sandbox

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// credentialFiles are the places, in and beside the folders that a sandbox
// shows, where tools keep passwords. The proxy writes their useful settings
// into HOME.
func (t toolchains) credentialFiles() []string {
	files := []string{
		"/etc/environment", "/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml", "/etc/npmrc", "/usr/etc/npmrc",
		"/usr/local/etc/npmrc", "/etc/gitconfig", "/etc/apt/auth.conf", "/etc/apt/auth.conf.d", "/etc/maven/settings.xml",
		"/etc/docker", "/etc/kubernetes", "/etc/rancher", "/etc/ssl/private",
	}
	folders := slices.Clone(t.folders)
	for _, entry := range t.path {
		folders = append(folders, filepath.Dir(entry))
	}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		for _, name := range []string{
			".env", ".netrc", ".npmrc", "etc/npmrc", ".pypirc", "pip.conf", ".condarc", ".git-credentials", ".git/config",
			"credentials", "credentials.toml", "conf/settings.xml", "gradle.properties",
		} {
			files = append(files, filepath.Join(folder, name))
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return !exists(file) })
}

var (
	// An SSH address's user name is no secret, but over HTTP it is often a token.
	urlCredentials = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(https?://)[^/\s"<]*@`) })
	gitSecrets     = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)\b(extraheader|helper|[\w-]*(password|pass|token|secret))[ \t]*=(.*\\\r?\n)*.*$`)
	})
)

// cleanGitConfig drops the passwords and tokens that people and actions/checkout keep there.
func cleanGitConfig(text string) string {
	return gitSecrets().ReplaceAllString(urlCredentials().ReplaceAllString(text, "$1"), "$1 =")
}

// cleanMavenSettings keeps the mirrors and drops the elements that hold credentials.
func cleanMavenSettings(text string) string {
	for _, element := range []string{"servers", "proxies"} {
		start, end := strings.Index(text, "<"+element+">"), strings.LastIndex(text, "</"+element+">")
		if start >= 0 && end > start {
			text = text[:start+len(element)+2] + text[end:]
		}
	}
	return urlCredentials().ReplaceAllString(text, "$1")
}

// standIn is what a sandbox sees in place of one of the credentialFiles.
func standIn(file string) string {
	switch filepath.Base(file) {
	case "gitconfig": // it also sets up Git LFS
		return cleanGitConfig(readSmall(file)) + "\n"
	case "settings.xml":
		return cleanMavenSettings(readSmall(file))
	}
	return ""
}

// findPrivateFiles lists what the bot's user may read in the system folders, and
// not every user. Root is given the whole search. For others it covers the
// places of a service's settings, such as /etc/NAME/env, and is quick.
func (s *shared) findPrivateFiles() []string {
	var private []string
	if os.Geteuid() == 0 {
		private = privateIn(systemFolders(), math.MaxInt, nil)
	} else {
		private = privateIn([]string{"/etc", "/opt", "/usr/local/etc"}, 2, slices.Concat(s.tools().path, s.tools().folders))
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
			if !public && (os.Geteuid() == 0 || unix.Access(path, unix.R_OK) == nil) && !slices.ContainsFunc(needed, isNeeded) {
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
