package workspace

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/creack/pty"
)

const (
	stderrKept = 16 << 10
	// A wide terminal keeps programs from wrapping their lines.
	terminalRows, terminalColumns = 50, 200
	endOfInput                    = "\x04"
)

// Start implements Workspace. The context bounds the start, not the program's life.
func (l *Local) Start(ctx context.Context, command Command) (Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	env := slices.Concat(l.env, command.Env)
	if command.Terminal {
		env = slices.Concat(l.env, unattended(), []string{"TERM=dumb"}, command.Env)
	}
	cmd, err := prepare(command.Args, Abs(l.root, command.Dir), env)
	if err != nil {
		return nil, err
	}
	p := &process{terminal: command.Terminal, families: &l.families, ended: make(chan struct{})}
	childEnds, err := p.connect(cmd)
	if err == nil {
		p.family, err = l.families.start(cmd)
	}
	closeAll(childEnds...)
	if err != nil {
		closeAll(p.input, p.output, p.stderr)
		return nil, err
	}
	go p.watch(cmd)
	return p, nil
}

type process struct {
	terminal              bool
	input, output, stderr *os.File
	families              *families
	family                *family

	ended  chan struct{}
	result Result
	err    error
}

// connect returns the ends that the parent closes once the program has them.
func (p *process) connect(cmd *exec.Cmd) ([]*os.File, error) {
	if p.terminal {
		master, tty, err := pty.Open()
		if err != nil {
			return nil, err
		}
		p.input, p.output = master, master
		cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
		cmd.SysProcAttr.Setctty = true
		return []*os.File{tty}, pty.Setsize(tty, &pty.Winsize{Rows: terminalRows, Cols: terminalColumns})
	}
	stdin, input, inputErr := os.Pipe()
	output, stdout, outputErr := os.Pipe()
	errorOutput, stderr, stderrErr := os.Pipe()
	p.input, p.output, p.stderr = input, output, errorOutput
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	return []*os.File{stdin, stdout, stderr}, errors.Join(inputErr, outputErr, stderrErr)
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close() // harmless on nil
	}
}

func (p *process) watch(cmd *exec.Cmd) {
	defer close(p.ended)
	finish := func() Result { return Result{} }
	if p.stderr != nil {
		finish = (&capture{tailSize: stderrKept}).collect(p.stderr)
	}
	code, err := wait(cmd)
	p.result, p.err = finish(), err
	p.result.ExitCode = code
}

func (p *process) Read(buffer []byte) (int, error) {
	n, err := p.output.Read(buffer)
	if errors.Is(err, syscall.EIO) { // how Linux says that a terminal has ended
		err = io.EOF
	}
	return n, err
}

func (p *process) Write(data []byte) (int, error) { return p.input.Write(data) }

func (p *process) CloseWrite() error {
	if p.terminal {
		_, err := p.input.WriteString(endOfInput)
		return err
	}
	return p.input.Close()
}

func (p *process) Wait(ctx context.Context) (Result, error) {
	select {
	case <-p.ended:
		return p.result, p.err
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
}

func (p *process) Close() error {
	p.families.kill(p.family)
	closeAll(p.input, p.output)
	return nil
}
