package workspace

import (
	"os"
	"slices"
	"syscall"
)

// standbyWrapper waits to be told its folder, and gives up unless it is there.
// Only bash can tell: a command may move or replace the folder even while bash
// starts. Old bashes close only descriptors below 10 for good.
const standbyWrapper = `IFS= read -r -d '' __script <&3 && [[ $__script == "$PWD" && $PWD -ef . ]] || exit; exec 3<&-; SECONDS=0; ` + shellWrapper

// standby is a bash that has started and waits for its script. Starting one
// takes as long as most commands do, so the next starts while one runs.
type standby struct {
	bash
	dir    string
	env    []string
	signal *os.File // the pipe that it waits on
}

func (l *Local) startStandby(dir string, env []string) (*standby, error) {
	waiting, signal, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer waiting.Close()
	b := &standby{dir: dir, env: env, signal: signal}
	if b.exchange, err = l.scratch.anonymous(); err == nil {
		b.launched, err = l.launchBash(standbyWrapper, dir, env, nil, b.exchange, waiting)
	}
	if err != nil {
		closeAll(b.signal, b.exchange)
		return nil, err
	}
	return b, nil
}

// keepSpare bets that the next command has the folder and variables of this one.
func (l *Local) keepSpare(dir string, env []string) {
	if _, sourcesFile := lookupEnv(env, "BASH_ENV"); sourcesFile {
		return // that file would be read before the commands that may change it
	}
	b, err := l.startStandby(dir, env)
	if err != nil {
		return // the next command starts its own
	}
	l.spare.Swap(b).dismiss()
	if l.families.isClosed() { // Close may have looked too early
		l.spare.Swap(nil).dismiss()
	}
}

// wakeSpare gives a command to the spare bash, if that was started for its like.
// It may yet give up, or have been killed.
func (l *Local) wakeSpare(dir string, env []string, command Command) *bash {
	b := l.spare.Swap(nil)
	if b == nil || len(command.Stdin) > 0 || dir != b.dir || !slices.Equal(env, b.env) || b.setScript(command.Args[0]) != nil {
		b.dismiss()
		return nil
	}
	_ = b.cmd.Process.Signal(syscall.SIGCONT) // in case a command stopped every process
	_, _ = b.signal.WriteString(dir + "\x00")
	b.signal.Close()
	return &b.bash
}

func (b *standby) dismiss() {
	if b != nil {
		_ = b.cmd.Process.Kill()
		_ = b.cmd.Wait()
		closeAll(b.signal, b.exchange, b.output)
	}
}
