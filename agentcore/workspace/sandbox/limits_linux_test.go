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
	if output, code := try(t, ws, script); code != 137 || !strings.Contains(output, note) {
		t.Errorf("%s\nended with exit status %d and %.300q, want a kill with %q", script, code, output, note)
	}
	expect(t, ws, "echo usable", "usable")
}

func checkMemoryLimit(t *testing.T, config Config) {
	config.Limits.Memory = 100 << 20
	ws := open(t, config)
	hold := func(size, seconds string) string {
		return `exec 3<>pipe; timeout ` + seconds + ` dd if=/dev/zero of=pipe count=1 bs=` + size
	}
	succeed(t, ws, "mkfifo pipe; "+hold("20M", "0.3")+" || test $? = 124")
	note := "memory limit of 100 MiB"
	if config.Kind == Docker {
		note = "" // the kernel kills without a word
	}
	expectKilled(t, ws, hold("200M", "60"), note)
}

// Each of the two programs fits alone.
func checkMemoryBudget(t *testing.T, config Config) {
	config.budget = newMemoryBudget(600 << 20)
	smaller, larger := layer(t, newSite(t, config)), open(t, config)
	const hold = `mkfifo /tmp/pipe; exec 3<>/tmp/pipe; dd if=/dev/zero of=/tmp/pipe count=1 bs=`
	succeed(t, smaller, hold+`250M >/dev/null 2>&1 & echo $! > /tmp/pid; head -c 1 /tmp/pipe >/dev/null`)
	expectKilled(t, larger, hold+"400M", "together went over their memory limit of 600 MiB")
	succeed(t, smaller, `kill -0 "$(cat /tmp/pid)"`)

	must(t, smaller.Close())
	succeed(t, larger, "rm /tmp/pipe; "+hold+"400M & head -c 1 /tmp/pipe >/dev/null; sleep 1; kill $!")
}

func TestMemoryOutsideProcessesCounts(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		`file = os.memfd_create("held")
for _ in range(150): os.write(file, bytes(1 << 20))`,
		`libc = ctypes.CDLL(None); libc.shmat.restype = ctypes.c_void_p
for _ in range(15):
    address = libc.shmat(libc.shmget(0, 10 << 20, 0o600), None, 0)
    ctypes.memset(address, 1, 10 << 20); libc.shmdt(ctypes.c_void_p(address))`,
	} {
		config := namespacesConfig(t)
		config.Limits.Memory = 100 << 20
		output, code := try(t, open(t, config), "python3 -c 'import ctypes, os, time\n"+script+"\ntime.sleep(60)'")
		if code != 137 || !strings.Contains(output, "memory limit") {
			t.Errorf("%s\nexit status %d: %s", script, code, output)
		}
	}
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
