// Package dockertest gives integration tests a Docker engine.
package dockertest

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
)

// Image is the image that the engine starts with. It sets FROM_IMAGE=yes.
const Image = "sandbox-test:latest"

// Start runs a Docker engine of the test's own, with an image made of a
// few of the host's programs, and returns its address.
func Start(t *testing.T) string {
	folder, err := os.MkdirTemp("", "engine") // short, for the sockets in it
	must(t, err)
	must(t, os.Chmod(folder, 0o711))
	must(t, os.WriteFile(folder+"/daemon.json", []byte("{}"), 0o600))
	address := "unix://" + folder + "/socket"
	asRoot := []string{"env"}
	if os.Geteuid() != 0 {
		asRoot = []string{"sudo", "-n"}
	}
	// With its own mounts and /run, it shares nothing with another engine on this machine.
	const start = `mount -t tmpfs run /run && exec dockerd "$@"`
	engine := exec.Command(asRoot[0], append(asRoot[1:], "unshare", "--mount", "sh", "-c", start, "dockerd",
		"--bridge=none", "--iptables=false", "--ip-forward=false",
		"--config-file="+folder+"/daemon.json", "--host="+address, "--group="+strconv.Itoa(engineGroup()),
		"--data-root="+folder+"/data", "--exec-root="+folder+"/exec", "--pidfile="+folder+"/pid")...)
	log, err := os.Create(folder + "/log")
	must(t, err)
	engine.Stdout, engine.Stderr = log, log
	must(t, errors.Join(engine.Start(), log.Close()))
	t.Cleanup(func() {
		_ = engine.Process.Signal(syscall.SIGTERM)
		_ = engine.Wait()
		must(t, exec.Command(asRoot[0], append(asRoot[1:], "rm", "-rf", folder)...).Run())
	})
	const await = `timeout 120 sh -c 'until docker version >/dev/null 2>&1; do sleep 0.1; done'`
	run(t, address, folder, await+` || { cat log; exit 1; }`)
	Recipe{Name: Image, Instruction: "ENV FROM_IMAGE=yes"}.Import(t, address)
	return address
}

// OrdinaryID is the user and group that root's tests also run as.
const OrdinaryID = 54321

// engineGroup may use the engine.
func engineGroup() int {
	if os.Geteuid() == 0 {
		return OrdinaryID
	}
	return os.Getegid()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
