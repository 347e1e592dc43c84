package executor

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_X86_64

func olderModeCalls() []argumentBits {
	return []argumentBits{
		{unix.SYS_CHMOD, 1, unix.S_ISUID},
		{unix.SYS_CREAT, 1, unix.S_ISUID},
		{unix.SYS_MKNOD, 1, unix.S_ISUID},
	}
}

func olderOpenCalls() []argumentBits { return []argumentBits{{unix.SYS_OPEN, 1, creating}} }
