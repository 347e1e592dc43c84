package executor

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data. An argument's low half comes first.
const (
	numberOffset       = 0
	architectureOffset = 4
	argumentsOffset    = 16
)

// foreignCalls marks the x32 calls, which share their architecture with amd64.
const foreignCalls = 0x40000000

// argumentBits names a system call, and bits of one of its arguments.
type argumentBits struct{ call, argument, bits uint32 }

// program is a classic BPF program.
type program []unix.SockFilter

// systemCallFilter closes the parts of the kernel that builds do not need and
// that namespaces do not separate, or that most escapes have gone through.
func systemCallFilter() program {
	var p program
	p.load(architectureOffset)
	p.jump(unix.BPF_JEQ, architecture, 1, 0)
	p.answer(unix.SECCOMP_RET_KILL_PROCESS)
	p.load(numberOffset)
	p.jump(unix.BPF_JSET, foreignCalls, 0, 1)
	p.fail(unix.ENOSYS)

	p.refuse(unix.EPERM,
		unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_SETNS, unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT,
		unix.SYS_FSOPEN, unix.SYS_FSPICK, unix.SYS_MOUNT_SETATTR, unix.SYS_OPEN_BY_HANDLE_AT,
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG)
	// These keep their arguments where a filter cannot look. ENOSYS makes
	// libraries fall back to the older calls.
	p.refuse(unix.ENOSYS, unix.SYS_CLONE3, unix.SYS_OPENAT2, unix.SYS_IO_URING_SETUP)

	// A new user namespace brings capabilities back, and a set-user-ID file in
	// the checkout would give its owner's rights to anyone on the host.
	for _, rule := range append([]argumentBits{
		{unix.SYS_CLONE, 0, unix.CLONE_NEWUSER}, {unix.SYS_UNSHARE, 0, unix.CLONE_NEWUSER},
		{unix.SYS_FCHMOD, 1, unix.S_ISUID}, {unix.SYS_FCHMODAT, 2, unix.S_ISUID}, {unix.SYS_FCHMODAT2, 2, unix.S_ISUID},
		{unix.SYS_MKNODAT, 2, unix.S_ISUID},
	}, olderModeCalls()...) {
		p.refuseIfAll(rule)
	}
	for _, call := range append(olderOpenCalls(), argumentBits{unix.SYS_OPENAT, 2, creating}) {
		// Unless a file is created, the mode is whatever was in the register.
		p.refuseIfAll(call, argumentBits{call.call, call.argument + 1, unix.S_ISUID})
	}

	// Other families, such as vsock, reach past the network namespace.
	p.jump(unix.BPF_JEQ, unix.SYS_SOCKET, 0, 6)
	p.load(argumentsOffset)
	for i, family := range []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK} {
		p.jump(unix.BPF_JEQ, family, uint8(4-i), 0)
	}
	p.fail(unix.EAFNOSUPPORT)
	p.answer(unix.SECCOMP_RET_ALLOW)
	return p
}

// creating is the open flags that make a file.
const creating = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY

func (p *program) refuse(errno unix.Errno, calls ...uint32) {
	for _, call := range calls {
		p.jump(unix.BPF_JEQ, call, 0, 1)
		p.fail(errno)
	}
}

// refuseIfAll refuses one call when each of the arguments has one of its bits.
func (p *program) refuseIfAll(rules ...argumentBits) {
	p.jump(unix.BPF_JEQ, rules[0].call, 0, uint8(2*len(rules)+2))
	for i, rule := range rules {
		p.load(argumentsOffset + 8*rule.argument)
		p.jump(unix.BPF_JSET, rule.bits, 0, uint8(2*(len(rules)-i)-1))
	}
	p.fail(unix.EPERM)
	p.answer(unix.SECCOMP_RET_ALLOW)
}

func (p *program) load(offset uint32) {
	*p = append(*p, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset})
}

func (p *program) jump(test uint16, value uint32, skipIfTrue, skipIfFalse uint8) {
	*p = append(*p, unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: skipIfTrue, Jf: skipIfFalse})
}

func (p *program) answer(action uint32) {
	*p = append(*p, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action})
}

func (p *program) fail(errno unix.Errno) { p.answer(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

func filterSystemCalls() error {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return fmt.Errorf("%s: %w", runtime.GOARCH, errors.ErrUnsupported)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	filter := systemCallFilter()
	thread, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})))
	if errno != 0 {
		return errno
	}
	if thread != 0 {
		return fmt.Errorf("thread %d cannot take the filter", thread)
	}
	return nil
}
