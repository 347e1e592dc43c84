package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// SecretFiles lists the files that a sandbox on dir would show, that git does not
// track, and that are named like files of passwords and keys, such as .env.
// They are for Config.Hide. Dependencies and build caches are not searched.
func SecretFiles(dir string) []string {
	dir = resolve(dir)
	h := inspectHost(os.Getenv, nil)
	if h.checkProject(dir) != nil {
		return nil // no sandbox shows it
	}
	if top := enclosingWorkTree(dir); top != "" && h.checkProject(top) == nil {
		dir = top
	}
	tracked := trackedFiles{}
	var secrets []string
	for _, path := range namedLikeSecrets(dir) {
		path = resolve(path) // a link shows nothing without its target
		if within(path, dir) && kindOf(path) == regular && !tracked.has(path) && !isCertificate(path) {
			secrets = append(secrets, path)
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

func namedLikeSecrets(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder) // what is closed to this user is closed to a sandbox
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "CACHEDIR.TAG" }) {
		return nil
	}
	allSecret := slices.Contains([]string{".aws", ".ssh", ".gnupg", ".kube", ".secrets"}, filepath.Base(folder))
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == ".git" || name == "node_modules" || name == "site-packages":
		case entry.IsDir():
			paths = append(paths, namedLikeSecrets(filepath.Join(folder, name))...)
		case allSecret || isSecretName(strings.ToLower(name)):
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

func isSecretName(name string) bool {
	switch name {
	case ".npmrc", ".pypirc", ".netrc", ".pgpass", ".git-credentials", ".dev.vars", ".secrets", "credentials",
		"kubeconfig", "id_rsa", "id_ecdsa", "id_ed25519", "auth.json", "local.settings.json":
		return true
	}
	switch filepath.Ext(name) {
	case ".example", ".sample", ".template", ".dist":
		return false
	case ".env", ".envrc", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".tfvars", ".tfstate":
		return true
	case ".json", ".yml", ".yaml", ".toml", ".ini", ".properties", ".txt":
		for _, word := range []string{"secret", "credential", "password", "service-account", "service_account"} {
			if strings.Contains(name, word) {
				return true
			}
		}
	}
	return strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".env-") || strings.Contains(name, ".tfstate.")
}

func isCertificate(path string) bool {
	return filepath.Ext(path) == ".pem" && !strings.Contains(readSmall(path), "PRIVATE KEY")
}

// trackedFiles holds the names in the index of each work tree that has been asked about.
type trackedFiles map[string]map[string]bool

func (t trackedFiles) has(path string) bool {
	top := nearestWorkTree(filepath.Dir(path))
	if t[top] == nil {
		t[top] = map[string]bool{}
		for _, name := range trackedIn(top) {
			t[top][name] = true
		}
	}
	return t[top][path]
}
