//go:build integration

package recipe_test

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// provided sets up a recipe's toolchains in a real sandbox, and returns what that and a later command print.
func provided(t *testing.T, config sandbox.Config, r recipe.Recipe, command string) string {
	t.Helper()
	config.Kind, config.ScratchDir = sandbox.Namespaces, t.TempDir()
	if config.Dir == "" {
		config.Dir = t.TempDir()
	}
	ws, err := sandbox.Open(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer ws.Close()
	var printed []byte
	for _, script := range []string{r.Toolchains(), r.Script(command)} {
		result, err := ws.Run(t.Context(), workspace.Command{Args: []string{"bash", "-c", script}, Timeout: 8 * time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		printed = append(printed, result.Output...)
	}
	return strings.TrimSpace(string(printed))
}

// mirror serves pages on loopback, and gives the sandbox its address in a variable.
func mirror(t *testing.T, variable string, pages func(address string) map[string]string) sandbox.Config {
	var served map[string]string
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, found := served[r.URL.Path]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, page)
	}))
	served = pages("http://" + server.Listener.Addr().String())
	server.Start()
	t.Cleanup(server.Close)
	return sandbox.Config{
		ForwardPorts: []int{server.Listener.Addr().(*net.TCPAddr).Port}, Env: []string{variable + "=" + server.URL},
	}
}

// archive packs programs and plain files into one folder, and returns the archive with its checksum.
func archive(t *testing.T, folder string, programs, files map[string]string) (content, sum string) {
	root := t.TempDir()
	plantPrograms(t, filepath.Join(root, folder), programs)
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(root, folder, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	packed, err := exec.CommandContext(t.Context(), "tar", "-C", root, "-cz", folder).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(packed), fmt.Sprintf("%x", sha256.Sum256(packed))
}

// As on a hosted runner, the machine's .rustup is read-only in the sandbox.
func TestRustupInstallsAPinnedVersionFromAMirror(t *testing.T) {
	target := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH] + "-unknown-linux-gnu"
	packed, sum := archive(t, "rustc", map[string]string{"rustc/bin/rustc": "echo rustc 1.70.9"}, map[string]string{
		"rust-installer-version": "3\n", "components": "rustc\n", "rustc/manifest.in": "file:bin/rustc\n",
	})
	config := mirror(t, "RUSTUP_DIST_SERVER", func(address string) map[string]string {
		manifest := "manifest-version = '2'\ndate = '2023-06-01'\n[profiles]\ndefault = ['rustc']\nminimal = ['rustc']\n"
		for _, name := range []string{"rustc", "rust"} {
			manifest += fmt.Sprintf("[pkg.%[1]s]\nversion = '1.70.9'\n[pkg.%[1]s.target.%[2]s]\navailable = true\n"+
				"url = '%[3]s/rustc.tar.gz'\nhash = '%[4]s'\n", name, target, address, sum)
		}
		manifest += "components = [{pkg = 'rustc', target = '" + target + "'}]\n"
		return map[string]string{
			"/rustc.tar.gz": packed, "/dist/channel-rust-1.70.9.toml": manifest,
			"/dist/channel-rust-1.70.9.toml.sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(manifest))),
		}
	})
	for channel, want := range map[string]string{
		"1.70.9":             "rustc 1.70.9",
		"nightly-2020-01-01": "Set-up could not install rust nightly-2020-01-01, which the repository asks for, and used rust 1.",
	} {
		config.Dir = t.TempDir()
		if err := os.WriteFile(config.Dir+"/rust-toolchain.toml", []byte("[toolchain]\nchannel = '"+channel+"'\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		r := recipe.Provide(os.DirFS(config.Dir), recipe.Recipe{})
		if got := provided(t, config, r, "rustc --version && echo ran"); !strings.HasPrefix(got, want) || !strings.HasSuffix(got, "\nran") {
			t.Errorf("%s: got %q, want %q", channel, got, want)
		}
	}
}

func TestMiseInstallsNodeFromAMirror(t *testing.T) {
	name := "node-v99.1.0-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	packed, sum := archive(t, name, map[string]string{"bin/node": "echo v99.1.0", "bin/npm": "echo 99.0.0"}, nil)
	config := mirror(t, "MISE_NODE_MIRROR_URL", func(string) map[string]string {
		return map[string]string{
			"/index.json":                  `[{"version": "v99.1.0", "date": "2020-01-01", "files": ["linux-x64", "linux-arm64"]}]`,
			"/v99.1.0/" + name + ".tar.gz": packed,
			"/v99.1.0/SHASUMS256.txt":      sum + "  " + name + ".tar.gz\n",
		}
	})
	if got := provided(t, config, recipe.Recipe{Versions: versions{"node": "99.x"}}, "node --version"); got != "v99.1.0" {
		t.Errorf("got %q", got)
	}
}

func TestAPackageManagerComesFromItsRegistry(t *testing.T) {
	r := declaring(map[string]string{"package.json": `{"packageManager": "pnpm@9.15.0"}`}, nil)
	if got := provided(t, sandbox.Config{}, r, "pnpm --version"); got != "9.15.0" {
		t.Errorf("got %q", got)
	}
}
