package workspace

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestASpareShellIsAsGoodAsANewOne(t *testing.T) {
	t.Parallel()
	signal := func(number syscall.Signal) func(*Local) error {
		return func(l *Local) error { return l.spare.Load().cmd.Process.Signal(number) }
	}
	for name, test := range map[string]struct {
		first      string
		meanwhile  func(*Local) error
		next, want string
		usesSpare  bool
	}{
		"untouched": {"", signal(0), "{ true <&3; } 2>/dev/null || echo closed", "closed\n", true},
		"stopped":   {"", signal(syscall.SIGSTOP), "echo ran", "ran\n", true},
		"killed":    {"", signal(syscall.SIGKILL), "echo ran", "ran\n", false},
		"dying, with its pipe still open": {"", func(l *Local) (err error) {
			spare := l.spare.Load()
			spare.signal.Close()
			spare.signal, err = os.OpenFile(os.DevNull, os.O_WRONLY, 0)
			return err
		}, "echo ran", "ran\n", false},
		"its folder elsewhere while it started": {"mkdir a b; cd a", func(l *Local) error {
			spare := l.spare.Load()
			l.keepSpare(filepath.Join(l.root, "b"), spare.env)
			l.spare.Load().dir = spare.dir
			return nil
		}, "echo ${PWD##*/}", "a\n", false},
		"killed by its script": {"", signal(0), "echo once >>log; cat log; kill -9 $$", "once\n", true},
		"its folder replaced": {"mkdir a b; touch b/new; cd a", func(l *Local) error {
			return syscall.Rename(filepath.Join(l.root, "b"), filepath.Join(l.root, "a"))
		}, "ls", "new\n", false},
		"its start-up file changed": {"export BASH_ENV=$PWD/rc; echo A=old >rc", func(l *Local) error {
			return os.WriteFile(filepath.Join(l.root, "rc"), []byte("A=new"), 0o600)
		}, "echo $A", "new\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l, err := NewLocal(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			defer l.Close()
			run := func(script string) string {
				result, err := l.Run(t.Context(), Command{Shell: "test", Args: []string{script}, Timeout: time.Minute})
				if err != nil {
					t.Fatal(err)
				}
				return string(result.Output)
			}
			run(test.first)
			run("") // leaves the variables as they are, so the spare suits
			if err := test.meanwhile(l); err != nil {
				t.Fatal(err)
			}
			spare := l.spare.Load()
			pid, got, _ := strings.Cut(run("echo $$; "+test.next), "\n")
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if used := spare != nil && pid == strconv.Itoa(spare.cmd.Process.Pid); used != test.usesSpare {
				t.Errorf("the spare was used: %v", used)
			}
		})
	}
}
