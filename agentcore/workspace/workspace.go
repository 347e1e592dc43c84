// Package workspace is where an agent's tools act. Every command and every
// file access goes through a Workspace, so moving an agent into a sandbox or
// onto another machine changes nothing else.
package workspace

import (
	"context"
	"io"
	"io/fs"
	"net"
	"time"
)

// Workspace runs programs and holds files. It is safe for concurrent use.
// Relative paths start at Root. File errors match fs.ErrNotExist and
// fs.ErrPermission with errors.Is.
type Workspace interface {
	// Root is the absolute path of the project, as programs inside see it.
	Root() string
	// Run runs a program to its end. A failing program is a Result, not an error.
	// A missing one is an error that matches fs.ErrNotExist. When ctx ends, the
	// program is killed, and the error is that of ctx.
	Run(ctx context.Context, command Command) (Result, error)
	// Start starts a program that lives until it ends, is killed or the workspace closes.
	Start(ctx context.Context, command Command) (Process, error)
	// Open streams a regular file.
	Open(ctx context.Context, path string) (io.ReadCloser, error)
	// WriteFile replaces a file atomically, keeps its mode and makes missing folders.
	WriteFile(ctx context.Context, path string, data []byte) error
	// Stat follows symbolic links.
	Stat(ctx context.Context, path string) (FileInfo, error)
	// ReadDir lists a folder by name, without following symbolic links.
	ReadDir(ctx context.Context, path string) ([]FileInfo, error)
	// Dial connects to a TCP port on the workspace's own loopback.
	Dial(ctx context.Context, port int) (net.Conn, error)
	// Close ends every process that the workspace started.
	Close() error
}

// Command is a program to run.
type Command struct {
	Args []string
	Dir  string   // Root if empty
	Env  []string // NAME=value, added to the workspace's own environment

	// Stdin is the whole input of Run.
	Stdin []byte
	// Timeout ends Run by killing the process group. Zero means none.
	// For Start, it promises that the caller closes the program within that time.
	Timeout time.Duration
	// MaxOutput bounds the bytes that Run keeps in memory. Zero means DefaultMaxOutput.
	MaxOutput int
	// Shell names a session of Run: its folder and exported variables carry
	// over from one command to the next. Args is then one bash script,
	// Dir moves the session first, and Env holds for this command only.
	Shell string

	// Terminal makes Start give the program a pseudo-terminal.
	Terminal bool
}

// DefaultMaxOutput is the number of bytes that Run keeps unless told otherwise.
const DefaultMaxOutput = 1 << 20

// Result is how a program ended.
type Result struct {
	// Output is standard output and error, interleaved. Past MaxOutput it is
	// their start and their end, with Omitted bytes left out at offset Cut.
	Output  []byte
	Omitted int64
	Cut     int
	// OutputPath is a file in the workspace, outside Root, with the whole
	// output. It is set whenever the output is more than a few lines.
	OutputPath string
	ExitCode   int
	TimedOut   bool
	// Dir is the folder that a Shell session is in afterwards.
	Dir string
}

// Process is a running program. Reading gives its standard output (all that it
// prints, on a terminal) and writing feeds its standard input.
type Process interface {
	io.ReadWriter
	// CloseWrite ends the program's input.
	CloseWrite() error
	// Wait returns the exit code and, as Output, the end of standard error.
	Wait(ctx context.Context) (Result, error)
	// Close kills the process group.
	Close() error
}

// FileInfo describes a file.
type FileInfo struct {
	Name string
	Size int64
	Mode fs.FileMode
}
