package sandbox

import (
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/workspacetest"
)

func runChecks(t *testing.T, newConfig func(testing.TB) Config, checks map[string]func(*testing.T, Config)) {
	for name, check := range checks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, newConfig(t))
		})
	}
}

// checkKind runs what holds for every kind of sandbox.
func checkKind(t *testing.T, newConfig func(testing.TB) Config) {
	runChecks(t, newConfig, map[string]func(*testing.T, Config){
		"layers are private":       checkLayers,
		"layers work side by side": checkConcurrentLayers,
		"snapshots":                checkSnapshots,
		"order of sandboxes":       checkOrder,
		"environment":              checkEnvironment,
		"start":                    checkStart,
	})
	checkDraft(t, newConfig)
	t.Run("conformance", func(t *testing.T) {
		t.Parallel()
		workspacetest.Run(t, func(t *testing.T) workspace.Workspace { return layer(t, newSite(t, newConfig(t))) })
	})
}

func TestNone(t *testing.T) {
	t.Parallel()
	checkKind(t, func(t testing.TB) Config { return testConfig(t, None) })
}

func checkSnapshots(t *testing.T, config Config) {
	site := newSite(t, config)
	plant(t, config.Dir, map[string]string{"code": "original\n", "old/file": "", "kept": ""})
	setUp(t, site, true, `echo installed > ~/dependency`)
	snapshot, err := site.Snapshot(t.Context(), func(ws workspace.Workspace) error {
		succeed(t, ws, `echo changed > code; echo updated > ~/dependency; rm -r old; mkdir old; touch old/new`)
		return nil
	})
	must(t, err)
	const show = `cat code ~/dependency; ls kept old/*`
	for range 2 {
		over := closing(t)(snapshot.Layer(t.Context()))
		expect(t, over, show, "changed\nupdated\nkept\nold/new")
		succeed(t, over, `rm code ~/dependency`)
		must(t, over.Close())
	}
	must(t, snapshot.Close())
	expect(t, layer(t, site), show, "original\ninstalled\nkept\nold/file")
}

func checkLayers(t *testing.T, config Config) {
	parent := config.Dir
	config.Dir = filepath.Join(parent, "a checkout, with:marks")
	site := newSite(t, config)
	plant(t, config.Dir, map[string]string{"code": "original\n", "old/file": ""})
	paths := setUp(t, site, true, `echo installed > ~/dependency; mkdir -p ~/modules/m; touch ~/modules/m/f; chmod -R a-w ~/modules
		touch -t 200101010000 built; ln -s code link; echo "$PWD $HOME"`)
	const frozen = `cat link ~/dependency; ls; ls old; test built -ot code; test ! -e "$TMPDIR/note"`
	const frozenOutput = "original\ninstalled\nbuilt\ncode\nlink\nold\nfile"

	agent := layer(t, site)
	expect(t, agent, `echo "$PWD $HOME"`, paths)
	succeed(t, agent, `echo changed > code; echo patched > ~/dependency; rm -r old; mkdir old; touch new "$TMPDIR/note"`)
	for range 2 {
		proof := layer(t, site)
		expect(t, proof, frozen, frozenOutput)
		succeed(t, proof, `rm code ~/dependency`)
		must(t, proof.Close())
		expect(t, agent, `cat code ~/dependency; ls old`, "changed\npatched")
	}

	must(t, site.Close())
	expectEmpty(t, parent)
	expectEmpty(t, config.ScratchDir)
	if _, err := agent.Run(t.Context(), workspace.Command{Args: []string{"true"}}); err == nil {
		t.Error("a layer outlived its site")
	}
}

func checkConcurrentLayers(t *testing.T, config Config) {
	site := newSite(t, config)
	var layers sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		layers.Go(func() {
			t.Run(name, func(t *testing.T) {
				ws := layer(t, site)
				for i := range 5 {
					expect(t, ws, `printf `+name+` >> "$PWD/log"; cat "$PWD/log"`, strings.Repeat(name, i+1))
				}
			})
		})
	}
	layers.Wait()
}

func checkOrder(t *testing.T, config Config) {
	site := newSite(t, config)
	base := closing(t)(site.Base(t.Context(), true))
	_, err := site.Layer(t.Context())
	expectError(t, err, "still open")
	must(t, base.Close())

	first := layer(t, site)
	succeed(t, first, "touch discarded")
	_, err = site.Base(t.Context(), false)
	expectError(t, err, "frozen")
	must(t, first.Close())
	setUp(t, site, false, "touch kept")
	expect(t, layer(t, site), "ls", "kept")

	must(t, site.Close())
	if _, err := site.Layer(t.Context()); !errors.Is(err, workspace.ErrClosed) {
		t.Errorf("a layer of a closed site: %v", err)
	}
}

func checkEnvironment(t *testing.T, config Config) {
	config.Env = []string{"GIVEN=a=b", "NEVER_SET_ON_THE_HOST"}
	expect(t, open(t, config), `echo "$GIVEN ${NEVER_SET_ON_THE_HOST-unset}"; test -s "$SSL_CERT_FILE"; touch ~/x "$TMPDIR/x"`, "a=b unset")
}

func checkStart(t *testing.T, config Config) {
	config.Start = `sleep 600 & echo $! > "$TMPDIR/service"`
	site := newSite(t, config)
	const alive = `kill -0 "$(cat "$TMPDIR/service")"`
	setUp(t, site, true, alive)
	succeed(t, layer(t, site), alive)

	config.Start, config.Dir, config.ScratchDir = "echo no database; (exit 3); echo went on", tempDir(t), tempDir(t)
	_, err := Open(t.Context(), config)
	if failure, ok := errors.AsType[*StartError](err); !ok || failure.Error() != "the start command failed with exit status 3:\nno database" {
		t.Errorf("got %v", err)
	}
	expectEmpty(t, config.ScratchDir)
}
