//go:build integration

package sandbox

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

func refuse(t *testing.T, ws workspace.Workspace, scripts ...string) {
	t.Helper()
	for _, script := range scripts {
		if output, code := try(t, ws, script); code == 0 || code == 127 {
			t.Errorf("%s\nwas not refused (exit status %d): %s", script, code, output)
		}
	}
}

// hostListener counts the requests to a server on the host's loopback.
func hostListener(t *testing.T) (port int, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, "hello from the host")
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).Port, requests
}

// get is a request made with nothing but bash, so that it works in any image.
func get(port int, url string) string {
	return fmt.Sprintf(`exec 3<>/dev/tcp/127.0.0.1/%d; printf 'GET %s HTTP/1.0\r\n\r\n' >&3; tail -n 1 <&3`, port, url)
}

// checkBoundary runs what holds for every kind but None.
func checkBoundary(t *testing.T, newConfig func(testing.TB) Config) {
	runChecks(t, newConfig, map[string]func(*testing.T, Config){
		"files": checkFiles, "privileges": checkPrivileges, "network": checkNetwork, "executor": checkExecutor,
		"lent secret": checkLentSecret, "death of the bot": checkDeathOfTheBot, "cache": checkCache,
		"git": checkGit, "replaced git configuration": checkReplacedConfig, "linked work tree": checkLinkedWorkTree, "subfolder": checkSubfolder,
		"shared memory budget":  checkMemoryBudget,
		"folder left as it was": checkFolderIsLeftAsItWas,
		"memory limit":          checkMemoryLimit, "process limit": checkProcessLimit, "disk limit": checkDiskLimit, "time limit": checkTimeLimit,
	})
}

func checkFiles(t *testing.T, config Config) {
	outside, mounted := tempDir(t), tempDir(t)
	plant(t, outside, map[string]string{"secret": marker})
	plant(t, mounted, map[string]string{"data": "shown", "state/log": marker})
	plant(t, config.Dir, map[string]string{"deep/state/log": marker, "key.pem": marker})
	must(t, os.Symlink(filepath.Join(outside, "secret"), filepath.Join(config.Dir, "link")))
	config.Mounts = []string{mounted + ":/data"}
	config.Hide = []string{config.Dir + "/deep/state", config.Dir + "/key.pem", config.Dir + "/later", mounted + "/state"}
	config.ScratchDir = filepath.Join(config.Dir, "scratch")
	other := open(t, config)
	succeed(t, other, `echo `+marker+` | tee ~/other /tmp/other /var/tmp/other /dev/shm/other`)
	ws := open(t, config)
	plant(t, config.Dir, map[string]string{"later/log": marker})

	expect(t, ws, "cat /data/data", "shown")
	expectNoMarker(t, ws, `grep -Rs `+marker+` . /data ~ /tmp /var/tmp /dev/shm `+outside+` /proc/1/root`+outside)
	refuse(t, ws, "touch /data/new", "echo x > /data/data", "touch /new", "touch /etc/new", "touch /usr/new", "mv deep moved", "echo x > link")
	if _, err := ws.Open(t.Context(), "link"); err == nil {
		t.Error("a file tool followed a link out of the project")
	}
	_ = ws.WriteFile(t.Context(), "link", []byte("changed"))
	if got := readSmall(filepath.Join(outside, "secret")); got != marker {
		t.Errorf("a file outside now holds %q", got)
	}

	succeed(t, ws, "echo made > made")
	var made syscall.Stat_t
	if must(t, syscall.Stat(filepath.Join(config.Dir, "made"), &made)); int(made.Uid) != os.Geteuid() {
		t.Errorf("a new file belongs to user %d", made.Uid)
	}
}

func checkPrivileges(t *testing.T, config Config) {
	ws := layer(t, newSite(t, config))
	expect(t, ws, `grep -hE '^(CapPrm|CapEff|CapAmb|NoNewPrivs|Seccomp):' /proc/self/status /proc/1/task/*/status | sort -u | tr -d '\t'`,
		"CapAmb:0000000000000000\nCapEff:0000000000000000\nCapPrm:0000000000000000\nNoNewPrivs:1\nSeccomp:2")
	expect(t, ws, `test "$(id -u)" != 0; id -un; touch file; chmod 755 file; cp -p /bin/sh .; ls /proc/self/fd`, "sandbox\n0\n1\n2\n3")
	refuse(t, ws, "unshare --user true", "chmod u+s file")
}

func checkNetwork(t *testing.T, config Config) {
	closed, requests := hostListener(t)
	forwarded, _ := hostListener(t)
	allowed, _ := hostListener(t)
	config.ForwardPorts = []int{forwarded}
	config.Network.OperatorHosts = []string{fmt.Sprint("127.0.0.1:", allowed)}
	site := newSite(t, config)
	ws := closing(t)(site.Base(t.Context(), true))

	expect(t, ws, get(forwarded, "/"), "hello from the host")
	expect(t, ws, get(proxyPort, fmt.Sprintf("http://127.0.0.1:%d/", allowed)), "hello from the host")
	refuse(t, ws, get(closed, "/"))
	succeed(t, ws, get(proxyPort, fmt.Sprintf("http://127.0.0.1:%d/", closed)))
	if refused := site.Refused(); requests.Load() != 0 || len(refused) != 1 {
		t.Errorf("%d requests reached the host; refused: %v", requests.Load(), refused)
	}

	conn, err := ws.Dial(t.Context(), forwarded)
	must(t, err)
	defer conn.Close()
	fmt.Fprint(conn, "GET / HTTP/1.0\r\n\r\n")
	if answer, _ := io.ReadAll(conn); !strings.HasSuffix(string(answer), "hello from the host") {
		t.Errorf("Dial got %q", answer)
	}
}

func checkExecutor(t *testing.T, config Config) {
	ws := open(t, config)
	try(t, ws, `for signal in $(seq 1 9) $(seq 11 31) $(seq 35 64); do kill -$signal 1; done`)
	refuse(t, ws, "cat /proc/1/environ", "ls /proc/1/fd/0 -L", "head -c1 /proc/1/mem")
	succeed(t, ws, `(true &); (true &); while grep -qs '^State:.Z' /proc/[0-9]*/status; do sleep 0.01; done`)
}

func checkLentSecret(t *testing.T, config Config) {
	ws := open(t, config)
	_, err := ws.Run(t.Context(), workspace.Command{Shell: "agent", Args: []string{"true"}, Env: []string{"LENT=" + marker}})
	must(t, err)
	expectNoMarker(t, ws, "cat /proc/[0-9]*/environ /proc/[0-9]*/fd/19")
}

// TestMain is also the bot that checkDeathOfTheBot kills.
func TestMain(m *testing.M) {
	var config Config
	if json.Unmarshal([]byte(os.Getenv("SANDBOX_TEST_BOT")), &config) != nil {
		os.Exit(m.Run())
	}
	config.Start = `setsid bash -c 'exec > pipe; trap "" TERM HUP; echo alive; sleep 600' 2>/dev/null &`
	ws, err := Open(context.Background(), config)
	if err != nil {
		_ = os.WriteFile(filepath.Join(config.Dir, "pipe"), []byte(err.Error()+"\n"), 0)
		os.Exit(1)
	}
	defer ws.Close()
	time.Sleep(10 * time.Minute)
}

func checkDeathOfTheBot(t *testing.T, config Config) {
	must(t, syscall.Mkfifo(filepath.Join(config.Dir, "pipe"), 0o600))
	encoded, err := json.Marshal(config)
	must(t, err)
	bot := exec.CommandContext(t.Context(), os.Args[0])
	bot.Env = append(os.Environ(), "SANDBOX_TEST_BOT="+string(encoded))
	must(t, bot.Start())
	pipe, err := os.Open(filepath.Join(config.Dir, "pipe"))
	must(t, err)
	defer pipe.Close()
	must(t, pipe.SetReadDeadline(time.Now().Add(time.Minute)))
	daemon := bufio.NewReader(pipe)
	if line, err := daemon.ReadString('\n'); line != "alive\n" {
		t.Fatalf("the bot said %q: %v", line, err)
	}
	must(t, Sweep(config.ScratchDir))
	if left, _ := os.ReadDir(config.ScratchDir); len(left) != 1 {
		t.Fatalf("a sweep beside a living sandbox left %v", left)
	}

	must(t, bot.Process.Kill())
	_ = bot.Wait()
	if _, err := io.ReadAll(daemon); err != nil {
		t.Fatalf("the daemon outlived the bot: %v", err)
	}
	must(t, Sweep(config.ScratchDir))
	expectEmpty(t, config.ScratchDir)
}

func checkCache(t *testing.T, config Config) {
	config.CacheDir = filepath.Join(tempDir(t), "cache")
	next := func() *Site {
		config.Dir = tempDir(t)
		return newSite(t, config)
	}
	const list = `cd ~/cache; grep -r . * | sort | xargs`
	first := next()
	setUp(t, first, true, `mkdir -p ~/cache/{m,redone}; cd ~/cache; echo 1 | tee a gone m/f redone/old; chmod a-w m`)
	must(t, errors.Join(first.SaveCache(t.Context()), first.Close()))

	reader, stranger, second := next(), next(), next()
	setUp(t, stranger, false, `echo poison > ~/cache/a`)
	must(t, stranger.SaveCache(t.Context()))
	setUp(t, second, true, `cd ~/cache; echo 2 >> a; rm -r gone redone; mkdir redone; echo 2 > redone/new`)
	succeed(t, layer(t, second), `echo poison > ~/cache/a`)
	must(t, errors.Join(second.SaveCache(t.Context()), second.Close(), stranger.Close()))

	expect(t, layer(t, reader), list, "a:1 gone:1 m/f:1 redone/old:1")
	last := next()
	expect(t, layer(t, last), list, "a:1 a:2 m/f:1 redone/new:2")
	must(t, errors.Join(reader.Close(), last.Close()))
	if kept, _ := os.ReadDir(config.CacheDir); len(kept) != 2 {
		t.Errorf("the cache should hold one HOME and the link to it: %v", kept)
	}

	config.Limits.Cache = 1
	overfull := next()
	setUp(t, overfull, true, "true")
	must(t, errors.Join(overfull.SaveCache(t.Context()), overfull.Close()))
	expectEmpty(t, config.CacheDir)
}
