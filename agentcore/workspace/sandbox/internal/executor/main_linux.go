package executor

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/remote"
)

// init never returns in an executor. Waiting for main would cost every sandbox
// the start-up of the whole program, and every program a call to remember.
func init() {
	if len(os.Args) == 0 || os.Args[0] != Name {
		return
	}
	if os.Getpid() != 1 {
		fmt.Fprintln(os.Stderr, "the executor must be the first process of a sandbox")
		os.Exit(2)
	}
	stream := newStdio()
	ws, err := prepare(stream)
	if err != nil {
		fmt.Fprint(stream, err)
		os.Exit(1)
	}
	signals := catchSignals()
	go serve(stream, ws)
	signals.handle()
}

// serve ends the process with the stream, which ends when the bot does, however it dies.
// When the first process of a PID namespace exits, the kernel kills all the others.
func serve(stream stdio, ws workspace.Workspace) {
	reserveThreads()
	if _, err := stream.Write([]byte{0}); err == nil {
		_ = remote.Serve(context.Background(), stream, ws)
	}
	os.Exit(0)
}

func prepare(stream io.Reader) (workspace.Workspace, error) {
	var spec Spec
	if err := gob.NewDecoder(stream).Decode(&spec); err != nil || spec.Protocol != protocol {
		return nil, errors.New("the executor and the program that started it are different versions")
	}
	// Whatever the bot inherited and left open must not reach a command.
	_ = unix.CloseRange(3, ^uint(0), unix.CLOSE_RANGE_CLOEXEC)
	if spec.Stage != "" {
		if err := buildNetwork(); err != nil {
			return nil, err
		}
		if err := buildFileSystem(spec); err != nil {
			return nil, err
		}
	}
	listeners, err := listen(spec.Ports)
	if err != nil {
		return nil, err
	}
	if err := confine(spec); err != nil {
		return nil, err
	}
	if err := checkBoundary(spec); err != nil {
		return nil, fmt.Errorf("the boundary does not hold: %w", err)
	}
	// The executor's own variables are an image's, or none.
	local, err := workspace.NewLocal(spec.Root,
		workspace.WithEnv(append(os.Environ(), spec.Env...)),
		workspace.WithScratch("/tmp/out"),
		workspace.WithOutputLimit(min(workspace.DefaultOutputLimit, int64(spec.MaxFileSize/4))),
	)
	return forwarder{local, listeners}, err
}

// stdio is standard input and output as one stream that Close interrupts.
type stdio struct{ in, out *os.File }

func newStdio() stdio {
	_ = unix.SetNonblock(0, true)
	_ = unix.SetNonblock(1, true)
	return stdio{os.NewFile(0, "input"), os.NewFile(1, "output")}
}

func (s stdio) Read(p []byte) (int, error)  { return s.in.Read(p) }
func (s stdio) Write(p []byte) (int, error) { return s.out.Write(p) }
func (s stdio) Close() error                { return errors.Join(s.in.Close(), s.out.Close()) }

// forwarder hands the bot the connections to its proxy and forwarded ports.
type forwarder struct {
	workspace.Workspace
	listeners map[int]net.Listener
}

func (f forwarder) Accept(_ context.Context, port int) (net.Conn, error) {
	listener, ok := f.listeners[port]
	if !ok {
		return nil, fmt.Errorf("port %d is not forwarded", port)
	}
	return listener.Accept()
}

func listen(ports []int) (map[int]net.Listener, error) {
	listeners := map[int]net.Listener{}
	for _, port := range ports {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err != nil {
			return nil, err
		}
		listeners[port] = listener
	}
	return listeners, nil
}

type signals struct{ child, killAll chan os.Signal }

// catchSignals makes the executor proof against the programs that it runs. The
// kernel withholds SIGKILL and SIGSTOP; these others would make Go exit. They
// are caught and not ignored, since commands would inherit that.
func catchSignals() signals {
	signal.Notify(make(chan os.Signal, 1),
		unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGILL, unix.SIGTRAP, unix.SIGABRT,
		unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGPIPE, unix.SIGTERM, unix.Signal(16), unix.SIGSYS)
	s := signals{make(chan os.Signal, 1), make(chan os.Signal, 1)}
	signal.Notify(s.child, unix.SIGCHLD)
	signal.Notify(s.killAll, unix.SIGUSR1)
	return s
}

// handle reaps orphans, and kills every program when the watchdog says so. It
// must run on the main thread, as init does. Orphans become that thread's
// children and commands never are, so WNOTHREAD leaves their status to os/exec.
func (s signals) handle() {
	for {
		select {
		case <-s.killAll:
			_ = unix.Kill(-1, unix.SIGKILL)
		case <-s.child:
			for pid := 1; pid > 0; {
				pid, _ = unix.Wait4(-1, nil, unix.WNOHANG|unix.WNOTHREAD, nil)
			}
		}
	}
}

// reserveThreads leaves the runtime some idle threads. It aborts if it cannot
// make one, as happens while a runaway program holds every process slot.
func reserveThreads() {
	const threads = 8
	var locked, done sync.WaitGroup
	locked.Add(threads)
	for range threads {
		done.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	done.Wait()
}
