package executor

import (
	"errors"
	"fmt"
	"net"
	"os"
	"unsafe"

	"github.com/landlock-lsm/go-landlock/landlock"
	"golang.org/x/sys/unix"
	"kernel.org/pub/linux/libs/security/libcap/psx"
)

// buildNetwork names the machine and brings up its loopback.
func buildNetwork() error {
	if err := unix.Sethostname([]byte(Hostname)); err != nil {
		return fmt.Errorf("setting the host name: %w", err)
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		return fmt.Errorf("bringing up loopback: %w", err)
	}
	// With 127.0.0.1 alone, glibc takes IPv4 to be missing and may not resolve localhost.
	alias, err := unix.NewIfreq("lo:1")
	if err != nil {
		return err
	}
	if err := alias.SetInet4Addr([]byte{127, 0, 0, 2}); err != nil {
		return err
	}
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFADDR, alias); err != nil {
		return fmt.Errorf("adding an address to loopback: %w", err)
	}
	// Lets a test server take port 80, as in a container. Not every host allows it.
	_ = os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0)
	return nil
}

// confine gives up every privilege, for the executor and all that it starts.
func confine(spec Spec) error {
	// The filter comes first: it also sets no_new_privs on every thread.
	if err := filterSystemCalls(); err != nil {
		return fmt.Errorf("installing the seccomp filter: %w", err)
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	// The executor's memory and descriptors are closed to programs of the same user.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("protecting the executor: %w", err)
	}
	err := errors.Join(lowerLimit(unix.RLIMIT_CORE, 0), lowerLimit(unix.RLIMIT_FSIZE, spec.MaxFileSize))
	if err == nil && spec.MaxProcesses > 0 {
		err = lowerLimit(unix.RLIMIT_NPROC, spec.MaxProcesses)
	}
	if err != nil {
		return fmt.Errorf("setting resource limits: %w", err)
	}
	err = landlock.V9.BestEffort().RestrictPaths(
		landlock.RODirs("/"),
		landlock.RWDirs("/dev").WithIoctlDev(),
		landlock.RWDirs(append(spec.Writable, "/dev/shm")...).WithRefer().WithResolveUnix(),
	)
	if err != nil {
		return fmt.Errorf("applying Landlock: %w", err)
	}
	return nil
}

// noCapabilities is not a local: the kernel gets its address as a plain
// number, and a goroutine's stack can move.
var noCapabilities = struct {
	header unix.CapUserHeader
	sets   [2]unix.CapUserData
}{header: unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}}

func dropCapabilities() error {
	header, sets := unsafe.Pointer(&noCapabilities.header), unsafe.Pointer(&noCapabilities.sets)
	if _, _, errno := psx.Syscall3(unix.SYS_CAPSET, uintptr(header), uintptr(sets), 0); errno != 0 {
		return errno
	}
	return nil
}

func lowerLimit(resource int, value uint64) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(resource, &limit); err != nil {
		return err
	}
	value = min(value, limit.Max)
	return unix.Setrlimit(resource, &unix.Rlimit{Cur: value, Max: value})
}

// checkBoundary asks the kernel what is true now, whoever made the sandbox.
func checkBoundary(spec Spec) error {
	var sets [2]unix.CapUserData
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	if err := unix.Capget(&header, &sets[0]); err != nil || sets != [2]unix.CapUserData{} {
		return errors.New("capabilities remain")
	}
	if set, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0); set != 1 {
		return errors.New("programs can gain privileges")
	}
	// Unfiltered, this fails with EINVAL in a program that has threads.
	if err := unix.Unshare(unix.CLONE_NEWUSER); !errors.Is(err, unix.EPERM) {
		return errors.New("system calls are not filtered")
	}
	if _, err := os.Lstat(spec.Canary); err == nil {
		return fmt.Errorf("the host's %s is visible", spec.Canary)
	}
	for _, path := range []string{"/", "/etc", "/usr", "/proc/sys"} {
		var mount unix.Statfs_t
		if unix.Statfs(path, &mount) == nil && mount.Flags&unix.ST_RDONLY == 0 {
			return fmt.Errorf("%s is not read-only", path)
		}
	}
	interfaces, err := net.Interfaces()
	for _, found := range interfaces {
		if found.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp {
			return fmt.Errorf("the network interface %s is up", found.Name)
		}
	}
	return err
}
