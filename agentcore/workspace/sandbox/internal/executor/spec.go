// Package executor is the first process of a sandbox. It builds the file
// system, gives up its privileges, checks the boundary and then serves a local
// workspace on its standard input and output.
//
// Any program that links this package becomes the executor when started under
// Name. Go initialises a package as soon as its imports are ready, so this one
// must import little, and never net/http: then the rest of a large program is
// neither initialised nor paged in.
package executor

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Name is the program name, argv[0], that makes a binary the executor.
const Name = "/.sandbox-executor"

// Hostname is the name of every sandbox.
const Hostname = "sandbox"

// protocol changes whenever Spec or the remote protocol does, since a container
// may be given an executor from another build.
const protocol = 1

// Spec describes a sandbox to its executor.
type Spec struct {
	Protocol int
	Root     string   // the project
	Env      []string // added to the executor's own
	Ports    []int    // loopback ports whose connections go to the bot
	Writable []string // the only folders that Landlock lets programs change
	// Canary is a host file that must not be visible.
	Canary string

	// Stage is an empty host folder on which Mounts are assembled. Without one,
	// a container engine has already made the file system and the network.
	Stage string
	// Trees are host folders to replace, before anything else, with the mounts
	// inherited as descriptors 3 and up.
	Trees  []string
	Mounts []Mount

	MaxProcesses uint64 // zero if the engine enforces it
	MaxFileSize  uint64
	SharedMemory int64
}

// MountKind says what a Mount puts at its target.
type MountKind uint8

// The kinds of mount.
const (
	Bind    MountKind = iota // the host's Source
	Overlay                  // Source as the upper layer over Lower
	Empty                    // a folder with nothing but later mounts in it
	Symlink                  // a link to Source
)

// Mount is one piece of a sandbox's file system. Host paths hold no symbolic
// links, except that a bound Source may itself be one.
type Mount struct {
	Kind     MountKind
	Source   string
	Target   string
	Writable bool
	Lower    []string // topmost first
	Work     string
}

// ErrOverlay means that this kernel or file system cannot make an overlay.
var ErrOverlay = errors.New("no overlay file system")

// Configure sends spec to a new executor and waits until it is ready to serve.
func Configure(stream io.ReadWriter, spec Spec) error {
	spec.Protocol = protocol
	if err := gob.NewEncoder(stream).Encode(spec); err != nil {
		return fmt.Errorf("the executor did not start: %w", err)
	}
	// One zero byte means ready. Anything else is the reason why not.
	var first [1]byte
	if _, err := io.ReadFull(stream, first[:]); err != nil {
		return fmt.Errorf("the executor did not start: %w", err)
	}
	if first[0] == 0 {
		return nil
	}
	rest, _ := io.ReadAll(io.LimitReader(stream, 4096))
	reason := string(first[:]) + string(rest)
	if detail, ok := strings.CutPrefix(reason, ErrOverlay.Error()); ok {
		return fmt.Errorf("%w%s", ErrOverlay, detail)
	}
	return errors.New(reason)
}
