//go:build integration

// Package pgtest gives a test a PostgreSQL cluster of its own.
package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// Cluster is a running PostgreSQL on loopback. It ends with its test.
type Cluster struct {
	URL string

	t             testing.TB
	programs, dir string
	// owner is nil unless the test runs as root, which PostgreSQL refuses.
	owner *syscall.Credential
}

// Start finds PostgreSQL's programs on PATH, or where Debian keeps them.
func Start(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{t: t, programs: findPrograms(t), owner: unprivileged(t)}
	var err error
	// Another user cannot reach into t.TempDir.
	c.dir, err = os.MkdirTemp("", "pgtest-")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(c.dir) })
	if c.owner != nil {
		check(t, os.Chown(c.dir, int(c.owner.Uid), int(c.owner.Gid)))
	}
	c.run("initdb", "--username=resolver", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
	port := freePort(t)
	c.URL = fmt.Sprintf("postgres://resolver@127.0.0.1:%d/postgres?sslmode=disable", port)
	c.control("start", "-o", fmt.Sprintf("-p %d -h 127.0.0.1 -k ''", port))
	t.Cleanup(func() { c.control("stop") })
	return c
}

// Crash stops the cluster without a checkpoint, and starts it again after meanwhile.
func (c *Cluster) Crash(meanwhile func()) {
	c.t.Helper()
	c.control("stop")
	meanwhile()
	c.control("restart") // unlike start, it remembers the options
}

func (c *Cluster) control(args ...string) {
	c.t.Helper()
	log := "--log=" + filepath.Join(c.dir, "log")
	c.run("pg_ctl", append(args, "--wait", "--timeout=180", "--mode=immediate", log)...)
}

func (c *Cluster) run(program string, args ...string) {
	c.t.Helper()
	command := exec.Command(filepath.Join(c.programs, program), args...)
	command.Dir, command.Env = c.dir, []string{"PGDATA=" + filepath.Join(c.dir, "data"), "PATH=" + os.Getenv("PATH")}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: c.owner}
	if output, err := command.CombinedOutput(); err != nil {
		log, _ := os.ReadFile(filepath.Join(c.dir, "log"))
		c.t.Fatalf("%s: %v\n%s%s", program, err, output, log)
	}
}

func findPrograms(t testing.TB) string {
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path)
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		t.Fatal("initdb is missing: install PostgreSQL")
	}
	return filepath.Dir(found[len(found)-1])
}

func unprivileged(t testing.TB) *syscall.Credential {
	if os.Getuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	check(t, err)
	uid, _ := strconv.ParseUint(nobody.Uid, 10, 32)
	gid, _ := strconv.ParseUint(nobody.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func freePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
