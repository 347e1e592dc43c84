//go:build !linux

package sandbox

import (
	"context"
	"errors"
)

// Config.checkKind refuses Namespaces before this is reached.
func (*shared) startInNamespaces(context.Context, view) (running, error) {
	return running{}, errors.ErrUnsupported
}

// machineMemory is a guess, as containers here run in a virtual machine.
func machineMemory() int64 { return 8 << 30 }

// killProcess is only for Namespaces; a container's engine watches its memory.
func killProcess(string) {}
