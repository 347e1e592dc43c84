package workspace

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"
)

// ErrClosed is the error of starting a program in a workspace that is closed.
var ErrClosed = errors.New("the workspace is closed")

// DefaultOutputLimit is the disk space that a Local gives to saved output.
const DefaultOutputLimit = 2 << 30

const dialTimeout = 10 * time.Second

// Local is a Workspace on this machine, with this process's rights. It is no
// sandbox: a command can reach whatever the user can.
type Local struct {
	root     string
	env      []string
	scratch  scratch
	families families

	mu     sync.Mutex
	shells map[string]*shell
}

var _ Workspace = (*Local)(nil)

// LocalOption changes a Local.
type LocalOption func(*Local)

// WithEnv sets the exact environment of commands, as NAME=value. The default
// is WithoutCredentials(os.Environ()).
func WithEnv(env []string) LocalOption {
	return func(l *Local) { l.env = slices.Clone(env) }
}

// WithScratch sets the folder for saved output, which should be outside the
// root and have a short path. It is made when needed and left in place. The
// default is a temporary folder that Close removes.
func WithScratch(folder string) LocalOption {
	return func(l *Local) { l.scratch.folder = folder }
}

// WithOutputLimit bounds the bytes of saved output. The oldest files make room
// for a new one, and a file that would pass the limit alone ends in a note.
func WithOutputLimit(bytes int64) LocalOption {
	return func(l *Local) { l.scratch.limit = bytes }
}

// NewLocal returns a workspace on the folder root, which must exist.
func NewLocal(root string, options ...LocalOption) (*Local, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	if err := checkFolder(root); err != nil {
		return nil, fmt.Errorf("workspace root: %w", err)
	}
	l := &Local{root: root, env: WithoutCredentials(os.Environ()), shells: map[string]*shell{}}
	l.scratch.limit = DefaultOutputLimit
	for _, option := range options {
		option(l)
	}
	if l.scratch.folder != "" {
		l.scratch.folder, err = filepath.Abs(l.scratch.folder)
		if err != nil {
			return nil, err
		}
	}
	return l, nil
}

// Root implements Workspace.
func (l *Local) Root() string { return l.root }

// Dial implements Workspace. It tries IPv4, then IPv6, where Node listens for "localhost".
func (l *Local) Dial(ctx context.Context, port int) (net.Conn, error) {
	conn, err := l.DialAddress(ctx, net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err == nil {
		return conn, nil
	}
	if conn, err := l.DialAddress(ctx, net.JoinHostPort("::1", strconv.Itoa(port))); err == nil {
		return conn, nil
	}
	return nil, err
}

// DialAddress connects to any host:port, as the workspace's own programs can.
// A workspace that confines the network does not have this method.
func (l *Local) DialAddress(ctx context.Context, address string) (net.Conn, error) {
	return (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address)
}

// Close implements Workspace. A daemon that has left its session with setsid
// is out of its reach; only a sandbox ends those.
func (l *Local) Close() error {
	l.families.close()
	return l.scratch.close()
}
