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

// Image is the engine's only image. It sets FROM_IMAGE=yes.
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
	engine := exec.Command(asRoot[0], append(asRoot[1:], "unshare", "--mount", "sh", "-c", `mount -t tmpfs run /run && exec dockerd "$@"`, "dockerd",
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
	build := exec.Command("bash", "-ec", `export DOCKER_HOST=`+address+`
		timeout 60 sh -c 'until docker version >/dev/null 2>&1; do sleep 0.1; done' || { cat log; exit 1; }
		mkdir -p image/{usr/bin,usr/lib,usr/lib64,etc}; ln -s usr/bin usr/lib usr/lib64 image
		for name in bash sh cat chmod cp cut dd echo env git grep head id ln ls mkdir mkfifo mv printf ps rm rmdir sed seq setsid sleep sort \
			stat stty tail tee test timeout touch tr true false truncate tty uname unshare wc xargs yes; do
			program=$(PATH=/usr/bin:/bin type -P $name); cp -L $program image/usr/bin; ldd $program
		done | grep -o '/[^ ]*' | sort -u | xargs cp -L --parents -t image
		mkdir -p image/usr/lib/git-core; ln -s ../../bin/git image/usr/lib/git-core/git
		tar -C image --owner=0 --group=0 -c . | docker import --change 'ENV FROM_IMAGE=yes' - `+Image)
	build.Dir, build.Env = folder, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + folder}
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("making the image: %v: %s", err, output)
	}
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
