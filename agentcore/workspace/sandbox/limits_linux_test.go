//go:build integration

package sandbox

import (
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

// Every load here is small and ends by itself, in case a limit does not hold.

func expectKilled(t *testing.T, ws workspace.Workspace, script, note string) {
	t.Helper()
	if output, code := try(t, ws, script); code == 0 || !strings.Contains(output, note) {
		t.Errorf("%s\nended with exit status %d and %.300q, want a failure with %q", script, code, output, note)
	}
	expect(t, ws, "echo usable", "usable")
}

func checkMemoryLimit(t *testing.T, config Config) {
	config.Limits.Memory = 100 << 20
	ws := open(t, config)
	hold := func(size string) string { return `dd if=/dev/zero bs=` + size + ` count=1 status=none | ` }
	succeed(t, ws, hold("20M")+`{ sleep 0.3; cat >/dev/null; }`)
	note := "memory limit of 100 MiB"
	if config.Kind == Docker {
		note = "" // the kernel kills without a word
	}
	expectKilled(t, ws, `set -o pipefail; `+hold("200M")+`{ timeout 30 tail -c 1 --pid=$(($BASHPID - 1)) -f /dev/null; cat >/dev/null; }`, note)
}

func checkProcessLimit(t *testing.T, config Config) {
	config.Limits.Processes = 60
	ws := open(t, config)
	succeed(t, ws, `for i in $(seq 10); do sleep 0.3 & done; wait`)
	note := "limit of 60 processes"
	if config.Kind == Docker {
		note = "fork"
	}
	output, code := try(t, ws, `exec sh -c 'trap "kill -9 0" EXIT; for i in $(seq 150); do sleep 30 & done; trap - EXIT; wait'`)
	if code == 0 || !strings.Contains(strings.ToLower(output), note) && !strings.Contains(output, "Cannot fork") {
		t.Errorf("exit status %d: %.300s", code, output)
	}
	expect(t, ws, "echo usable", "usable")
}

func checkDiskLimit(t *testing.T, config Config) {
	config.Limits.Disk = 16 << 20
	plant(t, config.Dir, map[string]string{"there-before": strings.Repeat("x", 20<<20)})
	time.Sleep(50 * time.Millisecond) // older than the sandbox, even by the file system's clock
	ws := open(t, config)
	succeed(t, ws, `head -c 8M /dev/zero > fits; sleep 0.3`)
	expectKilled(t, ws, `for file in a ~/b /tmp/c; do head -c 6M /dev/zero > $file; done; sleep 90`, "disk limit of 16 MiB")
	succeed(t, ws, `sleep 0.3; rm -f fits a ~/b /tmp/c`)
	refuse(t, ws, `truncate -s 17M sparse`)
}

func checkTimeLimit(t *testing.T, config Config) {
	config.Limits.Time = 200 * time.Millisecond
	_, err := open(t, config).Run(t.Context(), workspace.Command{Args: []string{"sleep", "60"}})
	expectError(t, err, "time limit of 200ms")
}
