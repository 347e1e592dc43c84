//go:build integration

package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
)

const testImage = "sandbox-test:latest"

// startEngine runs a Docker engine of the test's own, with an image made of a
// few of the host's programs, and returns its address.
func startEngine(t *testing.T) string {
	folder, err := os.MkdirTemp("", "engine") // short, for the sockets in it
	must(t, err)
	must(t, os.Chmod(folder, 0o711))
	plant(t, folder, map[string]string{"daemon.json": "{}"})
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
	onHost(t, folder, `export DOCKER_HOST=`+address+`
		timeout 60 sh -c 'until docker version >/dev/null 2>&1; do sleep 0.1; done' || { cat log; exit 1; }
		mkdir -p image/{usr/bin,usr/lib,usr/lib64,etc}; ln -s usr/bin usr/lib usr/lib64 image
		for name in bash sh cat chmod cp cut dd echo env git grep head id ln ls mkdir mkfifo mv printf ps rm rmdir sed seq setsid sleep sort \
			stat stty tail tee test timeout touch tr true false truncate tty uname unshare wc xargs yes; do
			program=$(PATH=/usr/bin:/bin type -P $name); cp -L $program image/usr/bin; ldd $program
		done | grep -o '/[^ ]*' | sort -u | xargs cp -L --parents -t image
		mkdir -p image/usr/lib/git-core; ln -s ../../bin/git image/usr/lib/git-core/git
		tar -C image --owner=0 --group=0 -c . | docker import --change 'ENV FROM_IMAGE=yes' - `+testImage)
	return address
}

const ordinaryID = 54321

// engineGroup may use the engine: the ordinary user that root's tests also run as.
func engineGroup() int {
	if os.Geteuid() == 0 {
		return ordinaryID
	}
	return os.Getegid()
}

func dockerConfig(t testing.TB) Config {
	config := testConfig(t, Docker)
	config.Image = testImage
	return config
}

func TestDocker(t *testing.T) {
	address, shared := os.LookupEnv("SANDBOX_TEST_ENGINE")
	if !shared {
		address = startEngine(t)
	}
	t.Setenv("DOCKER_HOST", address)
	t.Run("checks", func(t *testing.T) {
		checkKind(t, dockerConfig)
		checkBoundary(t, dockerConfig)
	})
	expect(t, open(t, dockerConfig(t)), `echo $FROM_IMAGE; ls /usr`, "yes\nbin\nlib\nlib64")
	if os.Geteuid() == 0 {
		again(t, "^TestDocker$", asOrdinaryUser(), "SANDBOX_TEST_ENGINE="+address)
	}

	t.Setenv("DOCKER_HOST", "unix://"+tempDir(t)+"/none")
	_, err := Open(t.Context(), dockerConfig(t))
	expectError(t, err, "cannot reach Docker")
}
