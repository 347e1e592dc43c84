package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
)

// standby is a bash that has started and waits for its script. Starting one
// takes as long as most commands do, so the next starts while one runs.
type standby struct {
	*launched
	dir    string
	folder fs.FileInfo
	env    []string
	// signal is the pipe that it waits on, and exchange holds its script and then its state.
	signal, exchange *os.File
	scriptSize       int
}

func (l *Local) startStandby(dir string, env []string, stdin []byte) (*standby, error) {
	// The session's own PATH may have been broken by an earlier command.
	bash, err := findProgram("bash", l.root, l.env)
	if err != nil {
		return nil, err
	}
	cmd, err := prepare([]string{bash, "--norc", "-c", shellWrapper, "bash"}, dir, env)
	if err != nil {
		return nil, err
	}
	b := &standby{dir: dir, env: env}
	if b.folder, err = os.Stat(dir); err != nil {
		return nil, err
	}
	waiting, signal, pipeErr := os.Pipe()
	defer waiting.Close()
	b.signal = signal
	b.exchange, err = l.scratch.anonymous()
	if err = errors.Join(err, pipeErr); err == nil {
		cmd.ExtraFiles = append(make([]*os.File, signalDescriptor-3), waiting, b.exchange)
		b.launched, err = l.launch(cmd, stdin)
	}
	if err != nil {
		closeAll(b.signal, b.exchange)
		return nil, err
	}
	return b, nil
}

// suits reports whether a bash that started now would be no different.
func (b *standby) suits(dir string, env []string) bool {
	folder, err := os.Stat(dir)
	return err == nil && dir == b.dir && os.SameFile(folder, b.folder) && slices.Equal(env, b.env)
}

// begin fails if the bash has been killed.
func (b *standby) begin(script string) (err error) {
	defer b.signal.Close()
	if b.scriptSize, err = b.exchange.WriteAt([]byte(script+"\x00"), 0); err == nil {
		_ = b.cmd.Process.Signal(syscall.SIGCONT) // in case a command stopped every process
		_, err = b.signal.WriteString("\n")
	}
	return err
}

// state is what the script left of its folder and variables.
func (b *standby) state() string {
	state, _ := io.ReadAll(io.NewSectionReader(b.exchange, int64(b.scriptSize), maxStateSize)) // a part is not adopted
	return string(state)
}

func (b *standby) dismiss() {
	if b != nil {
		_ = b.cmd.Process.Kill()
		_ = b.cmd.Wait()
		closeAll(b.signal, b.exchange, b.output)
	}
}

// beginScript gives a script to the spare bash if that suits, and else to a new one.
func (l *Local) beginScript(dir string, env []string, command Command) (*standby, error) {
	b := l.spare.Swap(nil)
	if b != nil && len(command.Stdin) == 0 && b.suits(dir, env) && b.begin(command.Args[0]) == nil {
		return b, nil
	}
	b.dismiss()
	b, err := l.startStandby(dir, env, command.Stdin)
	if err != nil {
		return nil, err
	}
	if err := b.begin(command.Args[0]); err != nil && !errors.Is(err, syscall.EPIPE) { // else its output says why it ended
		b.dismiss()
		return nil, err
	}
	return b, nil
}

// keepSpare bets that the next command has the folder and variables of this one.
func (l *Local) keepSpare(dir string, env []string) {
	// That file would be read before the commands that may change it.
	if _, sourcesFile := lookupEnv(env, "BASH_ENV"); !sourcesFile {
		b, _ := l.startStandby(dir, env, nil) // the next command tries again
		l.spare.Swap(b).dismiss()
	}
}
