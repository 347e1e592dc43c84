package workspace

import (
	"os"
	"path/filepath"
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
		"untouched": {"", signal(0), "{ true <&18; } 2>/dev/null || echo closed", "closed\n", true},
		"stopped":   {"", signal(syscall.SIGSTOP), "echo ran", "ran\n", true},
		"killed": {"", func(l *Local) error {
			_ = signal(syscall.SIGKILL)(l)
			_, err := l.spare.Load().cmd.Process.Wait()
			return err
		}, "echo ran", "ran\n", false},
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
			if got := run(test.next); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if used := spare != nil && spare.cmd.ProcessState != nil && spare.cmd.ProcessState.Success(); used != test.usesSpare {
				t.Errorf("the spare was used: %v", used)
			}
		})
	}
}
