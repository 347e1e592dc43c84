//go:build integration

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

func namespacesConfig(t testing.TB) Config { return testConfig(t, Namespaces) }

func TestNamespaces(t *testing.T) {
	t.Parallel()
	checkKind(t, namespacesConfig)
	checkBoundary(t, namespacesConfig)
}

// again runs some of these tests in a new process, as another user.
func again(t *testing.T, pattern string, attributes *syscall.SysProcAttr, env ...string) {
	folder, err := os.MkdirTemp("", "user")
	must(t, err)
	defer RemoveAll(folder) //nolint:errcheck // a test's own folder
	program := filepath.Join(folder, "sandbox.test")
	must(t, os.Chmod(folder, 0o777))
	onHost(t, folder, `mkdir -m 777 home tmp; install -m 755 /proc/$PPID/exe sandbox.test`)
	command := exec.CommandContext(t.Context(), program, "-test.run="+pattern)
	command.Dir, command.SysProcAttr = folder, attributes
	command.Env = append(env, "PATH=/usr/local/bin:/usr/bin:/bin", "HOME="+folder+"/home", "TMPDIR="+folder+"/tmp")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
}

func asOrdinaryUser() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: ordinaryID, Gid: ordinaryID}}
}

func TestOtherUsers(t *testing.T) {
	t.Parallel()
	// Root of a user namespace with one ID can make no ID-mapped mount, like root in most containers.
	t.Run("root with no other ID", func(t *testing.T) {
		again(t, "^(TestHost|TestNamespaces)$/^(layers_are_private|files|privileges|git|draft_is_undone|draft_hides_secrets|process_limit|secrets|system)$", &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		})
	})
	if os.Geteuid() == 0 { // otherwise all the other tests are this one
		t.Run("ordinary user", func(t *testing.T) {
			again(t, "^(TestNone|TestHost|TestNamespaces|TestCopiedLayers|TestADraftCopiesNothing)$", asOrdinaryUser())
		})
	}
}

func TestCopiedLayers(t *testing.T) {
	t.Parallel()
	config := namespacesConfig(t)
	site := newSite(t, config)
	setUp(t, site, true, "echo frozen > file")
	expect(t, layer(t, site), "stat -f -c %T . ~", "overlayfs\noverlayfs")
	site.noOverlay.Store(true)
	expect(t, layer(t, site), "cat file; echo changed > file; pwd", "frozen\n"+config.Dir)
	expect(t, layer(t, site), "cat file", "frozen")
}

func TestADraftCopiesNothing(t *testing.T) {
	t.Parallel()
	config := namespacesConfig(t)
	plant(t, config.Dir, map[string]string{"file": "", "state/log": ""})
	config.Hide = []string{config.Dir + "/state"}
	draft, ws := openDraft(t, config)
	expect(t, ws, "ls; stat -f -c %T .", "file\noverlayfs")
	expectEmpty(t, filepath.Join(draft.files(), config.Dir))
	expectSame(t, Applied{}, apply(t, draft, ws))
}

func TestHost(t *testing.T) {
	t.Run("secrets", func(t *testing.T) {
		home, runner := tempDir(t), tempDir(t)
		plant(t, home, map[string]string{
			".ssh/id": marker, ".npmrc": marker, ".cargo/credentials.toml": marker, ".cargo/bin/crate": "#!/bin/sh\necho crate",
			".nvm/v/bin/engine": "#!/bin/sh\ncat ${0%/*}/../lib/data", ".nvm/v/lib/data": "engine\n", ".nvm/v/etc/npmrc": marker,
			".local/share/keyring": marker, ".local/share/pipx/t/pyvenv.cfg": "", ".local/share/pipx/t/bin/tool": "#!/bin/sh\necho tool",
			".local/bin/.env": marker, "state/bin/log": marker,
		})
		must(t, os.Symlink(home+"/.local/share/pipx/t/bin/tool", home+"/.local/bin/tool"))
		plant(t, runner, map[string]string{
			".runner": "", ".credentials": marker, "_work/_temp/set_env": marker, "_work/_tool/go/bin/cached": "#!/bin/sh\necho cached",
		})
		path := os.Getenv("PATH")
		for _, entry := range []string{"", "/..", "/.ssh", "/.cargo", "/.cargo/bin", "/.nvm/v/bin", "/.local", "/.local/bin", "/state/bin"} {
			path += ":" + home + entry
		}
		for name, value := range map[string]string{
			"HOME": home, "RUNNER_TEMP": runner + "/_work/_temp", "RUNNER_TOOL_CACHE": runner + "/_work/_tool", "NVM_DIR": "",
			"GITHUB_TOKEN": marker, "HARMLESS_NAME": marker,
			"PATH": path + ":" + runner + ":" + runner + "/_work/_temp:" + runner + "/_work/_tool/go/bin",
		} {
			t.Setenv(name, value)
		}
		config := namespacesConfig(t)
		config.Hide = []string{home + "/state"}
		ws := open(t, config)
		expect(t, ws, "crate; engine; tool; cached", "crate\nengine\ntool\ncached")
		expectNoMarker(t, ws, "env; grep -Rs "+marker+" "+home+" "+runner+" ~; cat /proc/[0-9]*/environ")
		refuse(t, ws, "touch "+home+"/.cargo/bin/planted")

		config.Dir = home
		_, err := Open(t.Context(), config)
		expectError(t, err, "holds the home folder")
	})
	t.Run("system", func(t *testing.T) {
		ws := open(t, namespacesConfig(t))
		refuse(t, ws, "test -r /etc/shadow -a -s /etc/shadow", "test -w /proc/sys/kernel/core_pattern", "ls /run")
		expect(t, ws, "set -- /proc/[0-9]*; echo $#; getent ahostsv4 $(hostname) | head -c 9", "2\n127.0.0.1")
	})
}

func BenchmarkOpen(b *testing.B) {
	config := Config{Dir: tempDir(b), ScratchDir: tempDir(b)}
	for b.Loop() {
		ws, err := Open(b.Context(), config)
		must(b, err)
		b.StopTimer()
		must(b, ws.Close())
		b.StartTimer()
	}
}

func BenchmarkLayerAndClose(b *testing.B) {
	site := newSite(b, namespacesConfig(b))
	for b.Loop() {
		ws, err := site.Layer(b.Context())
		must(b, err)
		must(b, ws.Close())
	}
}

func BenchmarkStep(b *testing.B) {
	for _, kind := range []Kind{None, Namespaces} {
		b.Run(string(kind), func(b *testing.B) {
			ws := open(b, testConfig(b, kind))
			for b.Loop() {
				_, err := ws.Run(b.Context(), workspace.Command{Shell: "agent", Args: []string{"echo step"}})
				must(b, err)
			}
		})
	}
}
