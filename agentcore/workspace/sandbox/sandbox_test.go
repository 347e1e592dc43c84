package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/egress"
	"github.com/issueresolver/issue-resolver/internal/property"
)

func TestBadConfigIsRefusedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for want, change := range map[string]func(*Config){
		`unknown sandbox "chroot"`:   func(c *Config) { c.Kind = "chroot" },
		"needs an image":             func(c *Config) { c.Kind = Docker },
		"cannot use the image":       func(c *Config) { c.Image = "golang" },
		"needs a project folder":     func(c *Config) { c.Dir = "" },
		"is not a folder":            func(c *Config) { c.Dir += "/missing" },
		"cannot forward 70000":       func(c *Config) { c.ForwardPorts = []int{70000} },
		"env: entry 2":               func(c *Config) { c.Env = []string{"A=1", "=2"} },
		"cannot be negative":         func(c *Config) { c.Limits.Disk = -1 },
		`mounts: "data" is not PATH`: func(c *Config) { c.Mounts = []string{"data"} },
		"no such file":               func(c *Config) { c.Mounts = []string{c.Dir + "/missing"} },
		"registry-auth":              func(c *Config) { c.Network.RegistryAuth = []string{"password"} },
	} {
		config := testConfig(t, None)
		change(&config)
		_, err := Open(t.Context(), config)
		expectError(t, err, want)
		expectEmpty(t, config.ScratchDir)
	}
}

func TestAutoIsNeverNone(t *testing.T) {
	t.Parallel()
	for image, want := range map[string]Kind{"": Namespaces, "golang": Docker} {
		if config, _ := (Config{Kind: Auto, Image: image}).complete(); config.Kind != want {
			t.Errorf("with the image %q: %s", image, config.Kind)
		}
	}
}

func TestSiteDoesNotOwnWhatMustStay(t *testing.T) {
	t.Parallel()
	config := testConfig(t, None)
	config.Hide = []string{filepath.Join(config.Dir, "state")}
	_, err := NewSite(t.Context(), config)
	expectError(t, err, "cannot hold")
	if !exists(config.Dir) {
		t.Error("the folder was removed")
	}
}

func TestHostVariablesStayOut(t *testing.T) {
	t.Setenv("ANY_NAME", "secret")
	t.Setenv("NAMED", "passed")
	config := testConfig(t, None)
	config.Env = []string{"NAMED"}
	expect(t, open(t, config), `echo "${ANY_NAME-unset} $NAMED"`, "unset passed")
}

func TestSweepTakesOnlyAbandonedScratch(t *testing.T) {
	t.Parallel()
	parent := tempDir(t)
	plant(t, parent, map[string]string{"sandbox-notes/file": ""})
	living, err := newScratch(parent)
	must(t, err)
	abandoned, err := newScratch(parent)
	must(t, err)
	plant(t, abandoned.path, map[string]string{"modules/m/file": ""})
	must(t, os.Chmod(abandoned.join("modules/m"), 0o500))
	must(t, abandoned.lock.Close())

	must(t, Sweep(parent))
	if exists(abandoned.path) || !exists(living.path) || !exists(parent, "sandbox-notes") {
		t.Errorf("abandoned %t, living %t, foreign %t", exists(abandoned.path), exists(living.path), exists(parent, "sandbox-notes"))
	}
	must(t, errors.Join(living.remove(), Sweep(filepath.Join(parent, "never-made"))))
}

func TestTheNewestCachesThatFitAreKept(t *testing.T) {
	t.Parallel()
	dir := tempDir(t)
	for age, name := range []string{"newest.cache", "large.cache", "older.cache", "oldest.cache", "other"} {
		size := map[bool]int{true: 900_000, false: 100_000}[name == "large.cache"]
		plant(t, dir, map[string]string{name + "/file": strings.Repeat("x", size)})
		must(t, os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Unix(1e9-int64(age), 0)))
	}
	must(t, PruneCaches(dir, "*.cache", 280_000, RemoveAll))
	expectSame(t, "newest.cache older.cache other", onHost(t, dir, "echo *"))
}

func TestNoPathExposesPrivateFolders(t *testing.T) {
	t.Parallel()
	root := tempDir(t)
	private := []string{"home/.ssh/id", "home/.npmrc", "home/.cargo/credentials.toml", "home/lib/notes", "home/.local/share/keyring",
		"home/.local/state/bot/bin/log", "runner/.credentials", "runner/_work/_temp/bin/commands"}
	files := map[string]string{"home/.cargo/bin/cargo": "", "home/bin/tool": "", "home/.local/bin/tool": "", "home/pyvenv.cfg": "", "runner/.runner": ""}
	for _, file := range private {
		files[file] = ""
	}
	plant(t, root, files)
	must(t, os.Symlink("home", filepath.Join(root, "link")))
	entries := []string{"", "link", "link/bin", "home", "home/bin", "home/bin/..", "home/.ssh", "home/.cargo", "home/.cargo/bin", "home/.local",
		"home/.local/bin", "home/.local/share", "home/.local/state/bot/bin", "runner", "runner/_work", "runner/_work/_temp/bin"}

	property.Check(t, func(t *rapid.T) {
		entry := rapid.Map(rapid.SampledFrom(entries), func(name string) string { return root + "/" + name })
		env := map[string]string{
			"HOME": root + "/home", "RUNNER_TEMP": root + "/runner/_work/_temp", "JAVA_HOME": entry.Draw(t, "java"),
			"PATH": strings.Join(append(rapid.SliceOf(entry).Draw(t, "path"), root+"/home/.cargo/bin"), ":"),
		}
		h := inspectHost(func(name string) string { return env[name] }, []string{root + "/home/.local/state/bot"})
		shown := h.findToolchains(root + "/project").folders
		if !slices.Contains(shown, root+"/home/.cargo/bin") {
			t.Fatalf("cargo is not among %v", shown)
		}
		for _, folder := range shown {
			for _, file := range private {
				if within(filepath.Join(root, file), resolve(folder)) {
					t.Fatalf("%s shows %s", folder, file)
				}
			}
		}
	})
}

func TestAServicesOwnSettingsAreFound(t *testing.T) {
	t.Parallel()
	system := tempDir(t)
	plant(t, system, map[string]string{"public": "", "bot.env": "", "bot/env": "", "bot/deep/env": "", "keys/a": "", "tool/bin/tool": ""})
	for name, mode := range map[string]os.FileMode{
		".": 0o755, "public": 0o644, "bot": 0o755, "bot/deep": 0o755,
		"bot.env": 0o600, "bot/env": 0o640, "bot/deep/env": 0o600, "keys": 0o700, "tool": 0o750,
	} {
		must(t, os.Chmod(filepath.Join(system, name), mode))
	}
	found := privateIn([]string{system}, 2, []string{system + "/tool/bin"})
	if got := strings.ReplaceAll(strings.Join(found, " "), system+"/", ""); got != "bot/env bot.env keys" {
		t.Errorf("got %s", got)
	}
}

func TestSettingsLoseOnlyTheirCredentials(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		clean      func(string) string
		text, want string
	}{
		{cleanGitConfig, "url = https://me:secret@host/r\nurl = git@host:r", "url = https://host/r\nurl = git@host:r"},
		{cleanGitConfig, "[http]\n\textraHeader = A: \\\n secret\n\tsslVerify = true", "[http]\n\textraHeader =\n\tsslVerify = true"},
		{cleanGitConfig, `[url "https://secret@host/"]`, `[url "https://host/"]`},
		{cleanGitConfig, "[sendemail] smtpPass=secret", "[sendemail] smtpPass ="},
		{cleanMavenSettings, "<servers><password>secret</password></servers><url>https://a:secret@m/</url>", "<servers></servers><url>https://m/</url>"},
		{cleanMavenSettings, "<!-- <servers>old\n</servers> --><servers >secret</servers>", "<servers ></servers>"},
		{
			cleanMavenSettings, "<gpg.passphrase>secret</gpg.passphrase><apiKey><![CDATA[<secret>]]></apiKey><jdk>21</jdk>",
			"<gpg.passphrase></gpg.passphrase><apiKey></apiKey><jdk>21</jdk>",
		},
	} {
		if got := test.clean(test.text); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestRegistriesOnLoopbackAreFound(t *testing.T) {
	t.Parallel()
	found := newWiring(egress.Provision{
		Env:   []string{"GOPROXY=http://localhost:3000,https://localhost.example:1", fmt.Sprint("HTTP_PROXY=http://127.0.0.1:", proxyPort)},
		Files: map[string][]byte{".npmrc": []byte("registry=http://127.0.0.1:4873/\n")},
	}, []string{"localhost:8443/simple=user:http://localhost:22"})
	if want := map[int]string{3000: "localhost:3000", 4873: "127.0.0.1:4873", 8443: "localhost:8443"}; !maps.Equal(found.registries, want) {
		t.Errorf("got %v", found.registries)
	}
}

func TestExecutorForAnotherSystem(t *testing.T) {
	t.Parallel()
	_, err := findExecutor("", "darwin", "arm64")
	expectError(t, err, "GOOS=linux GOARCH=arm64 as "+resolve(os.Args[0])+"-linux-arm64")
	if program, err := findExecutor(os.Args[0], "darwin", "arm64"); err != nil || program != resolve(os.Args[0]) {
		t.Errorf("got %s, %v", program, err)
	}
}

func FuzzParseMount(f *testing.F) {
	f.Add("/usr:/data")
	f.Add("~/:/a/../")
	f.Fuzz(func(t *testing.T, entry string) {
		source, target, err := host{home: "/usr"}.parseMount(entry)
		if err == nil && (!filepath.IsAbs(source) || !filepath.IsAbs(target) || target != filepath.Clean(target) || target == "/") {
			t.Errorf("got %q at %q", source, target)
		}
	})
}
