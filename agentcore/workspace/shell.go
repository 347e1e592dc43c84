package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// A session is no long-lived process, which a command could end or wedge. Each
// command gets a new bash, which waits for a line on descriptor 18, reads its
// script from 19 and writes its folder and variables back there. Off the
// command line, a script may have any size, and `pkill -f` does not match its
// own shell. The wrapper is one line so that errors carry the script's line
// numbers. It saves after the script too, because the script may replace the trap.
const (
	signalDescriptor = 18
	shellWrapper     = `read -r __script <&18 || exit; exec 18<&-; SECONDS=0; IFS= read -r -d '' __script <&19; ` +
		`__save() { set +eux; __save() { :; }; { builtin printf '%s\0' "$PWD"; builtin export -p; builtin printf '\0'; } >&19; }; ` +
		`trap '{ __save; } 2>/dev/null' EXIT; ` +
		`eval "$__script"; { __status=$?; __save; } 2>/dev/null; builtin exit "$__status"`

	// Larger variables would keep every later command from starting.
	maxVariableSize = 128<<10 - 1
	maxStateSize    = 512 << 10
)

type shell struct {
	turn chan struct{} // held while a command runs
	dir  string
	env  []string
}

func (l *Local) shellNamed(name string) *shell {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.shells[name] == nil {
		l.shells[name] = &shell{turn: make(chan struct{}, 1), dir: l.root, env: slices.Concat(l.env, unattended())}
	}
	return l.shells[name]
}

func (l *Local) runInShell(ctx context.Context, command Command) (Result, error) {
	if len(command.Args) != 1 {
		return Result{}, errors.New("a command for a shell session must be exactly one script")
	}
	s := l.shellNamed(command.Shell)
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
	if command.Dir != "" {
		s.dir = Abs(l.root, command.Dir)
	}
	if strings.ContainsRune(command.Args[0], 0) {
		return s.refuse("the script holds a NUL byte"), nil
	}
	if _, err := os.Stat(s.dir + "/."); err != nil && s.dir != l.root {
		// Running it somewhere else could destroy the wrong files.
		lost := s.dir
		s.dir = l.root
		return s.refuse(fmt.Sprintf("the folder %s is gone or closed; the shell is now in %s", lost, l.root)), nil
	}
	result, err := l.runScript(ctx, s, command)
	result.Dir = s.dir
	return result, err
}

func (s *shell) refuse(reason string) Result {
	return Result{Output: []byte("Not run: " + reason + ".\n"), ExitCode: 1, Dir: s.dir}
}

func (l *Local) runScript(ctx context.Context, s *shell, command Command) (Result, error) {
	bash, err := l.beginScript(s.dir, slices.Concat(s.env, command.Env), command)
	if err != nil {
		return Result{}, err
	}
	defer bash.exchange.Close()
	l.keepSpare(s.dir, s.env)
	result, err := l.await(ctx, bash.launched, command)
	s.adopt(bash.state(), command.Env)
	return result, err
}

// adopt takes over what a command left, apart from the variables lent to it.
// A command that was killed or called exec left nothing, and changes nothing.
func (s *shell) adopt(state string, lent []string) {
	fields := strings.Split(state, "\x00")
	if len(fields) < 3 {
		return
	}
	if strings.HasPrefix(fields[0], "/") {
		s.dir = fields[0]
	}
	env := slices.DeleteFunc(parseExports(fields[1]), func(entry string) bool {
		name := envName(entry)
		_, isLent := lookupEnv(lent, name)
		return isLent || isShellInternal(name) || len(entry) >= maxVariableSize
	})
	for _, entry := range lent {
		if value, ok := lookupEnv(s.env, envName(entry)); ok {
			env = append(env, envName(entry)+"="+value)
		}
	}
	s.env = env
}

// isShellInternal includes SHELLOPTS, which would carry `set -e` to the next command.
func isShellInternal(name string) bool {
	switch name {
	case "_", "PWD", "SHLVL", "SHELLOPTS", "BASHOPTS", "__status", "__script":
		return true
	}
	return false
}
