package workspace

import (
	"io"
	"os"
)

// Bash reads its script from descriptor 19 and writes its folder and variables
// back there. Off the command line, a script may have any size, and `pkill -f`
// does not match its own shell. The wrapper is one line so that errors carry the
// script's line numbers. It saves after the script too, because the script may
// replace the trap.
const (
	stateDescriptor = 19
	shellWrapper    = `IFS= read -r -d '' __script <&19; ` +
		`__save() { set +eux; __save() { :; }; ` +
		`{ builtin printf '%s\0' "$PWD"; builtin export -p; builtin printf '\0'; } >&19; }; ` +
		`trap '{ __save; } 2>/dev/null' EXIT; ` +
		`eval "$__script"; { __status=$?; __save; } 2>/dev/null; builtin exit "$__status"`
)

// bash is the process that runs one script of a session.
type bash struct {
	*launched
	exchange   *os.File // holds its script and then its state
	scriptSize int
}

func (l *Local) startBash(dir string, env []string, command Command) (*bash, error) {
	// The session's own PATH may have been broken by an earlier command.
	path, err := findProgram("bash", l.root, l.env)
	if err != nil {
		return nil, err
	}
	cmd, err := prepare([]string{path, "--norc", "-c", shellWrapper, "bash"}, dir, env)
	if err != nil {
		return nil, err
	}
	exchange, err := l.scratch.anonymous()
	if err != nil {
		return nil, err
	}
	cmd.ExtraFiles = make([]*os.File, stateDescriptor-2)
	cmd.ExtraFiles[stateDescriptor-3] = exchange
	b := &bash{exchange: exchange}
	b.scriptSize, err = exchange.WriteAt([]byte(command.Args[0]+"\x00"), 0)
	if err == nil {
		b.launched, err = l.launch(cmd, command.Stdin)
	}
	if err != nil {
		exchange.Close()
		return nil, err
	}
	return b, nil
}

// state is what the script left of its folder and variables.
func (b *bash) state() string {
	section := io.NewSectionReader(b.exchange, int64(b.scriptSize), maxStateSize)
	state, _ := io.ReadAll(section) // a part is not adopted
	return string(state)
}
