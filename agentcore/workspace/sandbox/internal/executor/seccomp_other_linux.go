//go:build !amd64

package executor

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_AARCH64

func olderModeCalls() []argumentBits { return nil }

func olderOpenCalls() []argumentBits { return nil }
