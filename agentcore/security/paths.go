package security

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// home stands for the user's home folder, wherever that is.
const home = "/\uE004"

// NewPathAnalyzer rates the paths that a call reads and writes, by their text
// alone: following symbolic links is the workspace's business. It abstains
// when a call names none.
func NewPathAnalyzer(rules Rules) (Analyzer, error) {
	protected, err := rules.protected()
	if err != nil {
		return nil, err
	}
	return AnalyzerFunc(func(action Action) (worst Assessment) {
		c := newCheckout(action, protected)
		locate := func(name string) string {
			if rest, ok := strings.CutPrefix(name, "~/"); ok {
				return path.Join(home, rest)
			}
			return resolve(c.root, name)
		}
		for _, name := range action.Reads {
			worst.raise(c.read(locate(name)))
		}
		for _, name := range action.Writes {
			worst.raise(c.write(locate(name)))
		}
		return worst
	}), nil
}

// checkout judges resolved paths, which may hold globs and unknown text.
type checkout struct {
	root      string
	protected PathMatcher
}

func newCheckout(action Action, protected PathMatcher) checkout {
	return checkout{resolve("/workspace", cmp.Or(action.Root, ".")), protected}
}

// resolve makes name absolute, unless its start is unknown.
func resolve(dir, name string) string {
	if path.IsAbs(name) || startsUnknown(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// below returns the rest of name, if it is dir or lies in it.
func below(dir, name string) (string, bool) {
	rest, ok := strings.CutPrefix(name+"/", strings.TrimSuffix(dir, "/")+"/")
	return strings.TrimSuffix(rest, "/"), ok
}

// covers reports whether the glob name is the glob dir, or could lie in it.
func covers(dir, name string) bool {
	for part := range strings.SplitSeq(dir, "/") {
		var head string
		head, name, _ = strings.Cut(name, "/")
		matched, _ := path.Match(head, part)
		if part == "*" {
			matched = head != ""
		}
		if !matched || strings.HasPrefix(part, ".") && !strings.HasPrefix(head, ".") {
			return false
		}
	}
	return true
}

// inHome returns the rest of name, if it is in somebody's home folder.
func inHome(name string) (string, bool) {
	for _, users := range []string{"/home", "/Users"} {
		if rest, ok := below(users, name); ok && rest != "" {
			_, rest, _ = strings.Cut(rest, "/")
			return rest, true
		}
	}
	if rest, ok := below("/root", name); ok {
		return rest, true
	}
	return below(home, name)
}

func isCredentialStore(name string) bool {
	stores := `/proc/*/environ /proc/*/mem /proc/*/task/*/environ /etc/shadow /etc/gshadow /etc/sudoers /etc/ssl/private
		/run/secrets /var/run/secrets /run/docker.sock /var/run/docker.sock`
	if rest, ok := inHome(name); ok {
		name, stores = rest, `.ssh .aws .azure .gnupg .kube .docker .netrc .git-credentials .npmrc .pypirc .pgpass
			.vault-token .password-store .config/gh .config/hub .config/gcloud .config/git/credentials
			.cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings-security.xml
			.terraform.d/credentials.tfrc.json .local/share/keyrings Library/Keychains
			.claude/.credentials.json .codex/auth.json .cache/huggingface/token`
	}
	return slices.ContainsFunc(strings.Fields(stores), func(store string) bool { return covers(store, name) })
}

func isTemporary(name string) bool {
	folders := "/tmp /var/tmp /dev/shm /private/tmp /var/folders /private/var/folders"
	if rest, ok := inHome(name); ok { // what package managers fetch again
		name, folders = rest, `.cache go/pkg go/bin .npm .yarn/berry/cache .local/share/pnpm/store .bun/install/cache
			.cargo/registry .cargo/git .cargo/.package-cache .m2/repository .m2/*.lastUpdated
			.gradle/caches .gradle/daemon .gradle/wrapper .ivy2/cache`
	}
	return slices.ContainsFunc(strings.Fields(folders), func(folder string) bool {
		_, ok := below(folder, name)
		return ok
	})
}

func isStream(name string) bool {
	return isOneOf(name, "/dev/null /dev/zero /dev/stdout /dev/stderr /dev/tty") ||
		covers("/dev/fd/*", name) || covers("/proc/self/fd/*", name) || isSocket(name)
}

func (c checkout) read(name string) Assessment {
	if _, inside := below(c.root, name); !inside && isCredentialStore(name) {
		return ruleCredentials.refuse(name)
	}
	return Assessment{Risk: Low}
}

// write judges making or changing a file. Tools keep their settings in the home folder, so that is allowed.
func (c checkout) write(name string) Assessment {
	relative, inside := below(c.root, name)
	rest, atHome := inHome(name)
	switch {
	case inside && c.protected.Match(relative):
		return ruleProtected.refuse(relative)
	case !inside && isCredentialStore(name):
		return ruleCredentials.refuse(name)
	case isStream(name):
		return Assessment{Risk: Low}
	case inside, isTemporary(name), startsUnknown(name),
		atHome && !isOneOf(rest, ".bashrc .bash_profile .profile .zshrc .zshenv .gitconfig"):
		return Assessment{Risk: Medium}
	}
	return ruleOutside.refuse(name)
}

// destroy judges removing a file or a whole folder.
func (c checkout) destroy(name string) Assessment {
	relative, inside := below(c.root, name)
	switch {
	case inside && (relative == "" || relative == ".git"):
		return ruleDestroyCheckout.refuse(name)
	case name == ambient+"/*": // all of the disk, if the variable is not set
		return ruleOutside.refuse("/*")
	case !inside && !startsUnknown(name) &&
		(!isTemporary(name) || name == "/tmp" || strings.HasPrefix(c.root, name+"/")):
		return ruleOutside.refuse(name)
	}
	return c.write(name)
}
