package executor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	restricted = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly   = unix.MOUNT_ATTR_RDONLY
)

// piece is a mount that is made but not yet attached, or a symbolic link.
type piece struct {
	target string
	fd     int
	link   string
	seal   bool // made read-only once the mounts inside it are in place
}

// buildFileSystem makes every mount while the host is visible, and attaches
// them once it is gone, so that no symbolic link in a target can lead there.
func buildFileSystem(spec Spec) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making mounts private: %w", err)
	}
	for i, path := range spec.Trees {
		if err := moveMount(3+i, path); err != nil {
			return fmt.Errorf("mounting %s: %w", path, err)
		}
	}
	pieces, err := kernelPieces(spec)
	if err != nil {
		return err
	}
	for _, mount := range spec.Mounts {
		made, err := makePiece(mount)
		if err != nil {
			return err
		}
		pieces = append(pieces, made)
	}
	if err := enterEmptyRoot(spec.Stage); err != nil {
		return fmt.Errorf("changing the root folder: %w", err)
	}
	sealed := []string{"/"}
	for _, p := range pieces {
		if err := p.attach(); err != nil {
			return fmt.Errorf("mounting %s: %w", p.target, err)
		}
		if p.seal {
			sealed = append(sealed, p.target)
		}
	}
	for _, path := range sealed {
		if err := unix.MountSetattr(unix.AT_FDCWD, path, 0, &unix.MountAttr{Attr_set: readOnly}); err != nil {
			return fmt.Errorf("making %s read-only: %w", path, err)
		}
	}
	return nil
}

// kernelPieces are /proc, /sys and /dev.
func kernelPieces(spec Spec) ([]piece, error) {
	// Read-only, because parts of /proc obey the host's root without any capability.
	proc, err := newMount("proc", restricted|readOnly|unix.MOUNT_ATTR_NOEXEC)
	if err != nil {
		return nil, fmt.Errorf("mounting /proc: %w", err)
	}
	terminals, err := newMount("devpts", unix.MOUNT_ATTR_NOSUID, "ptmxmode=0666", "mode=0620")
	if err != nil {
		return nil, fmt.Errorf("mounting /dev/pts: %w", err)
	}
	shared, err := newMount("tmpfs", restricted, "size="+strconv.FormatInt(spec.SharedMemory, 10), "nr_inodes=65536")
	if err != nil {
		return nil, fmt.Errorf("mounting /dev/shm: %w", err)
	}
	pieces := []piece{
		{target: "/proc", fd: proc},
		{target: "/dev/pts", fd: terminals},
		{target: "/dev/shm", fd: shared},
		{target: "/dev/ptmx", link: "pts/ptmx"},
		{target: "/dev/fd", link: "/proc/self/fd"},
		{target: "/dev/stdin", link: "fd/0"},
		{target: "/dev/stdout", link: "fd/1"},
		{target: "/dev/stderr", link: "fd/2"},
	}
	// A container that hides parts of /sys forbids a new one. Programs get by without.
	if sys, err := newMount("sysfs", restricted|readOnly|unix.MOUNT_ATTR_NOEXEC); err == nil {
		pieces = append(pieces, piece{target: "/sys", fd: sys})
	}
	for _, path := range []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"} {
		device, err := bind(path, readOnly|unix.MOUNT_ATTR_NOSUID)
		if err != nil {
			return nil, fmt.Errorf("mounting %s: %w", path, err)
		}
		pieces = append(pieces, piece{target: path, fd: device})
	}
	return pieces, nil
}

func makePiece(mount Mount) (made piece, err error) {
	made.target = mount.Target
	switch mount.Kind {
	case Symlink:
		made.link = mount.Source
	case Empty:
		made.seal = true
		made.fd, err = newMount("tmpfs", restricted, "mode=0755")
	case Overlay:
		if made.fd, err = overlay(mount); err != nil {
			return made, fmt.Errorf("%w: %w", ErrOverlay, err)
		}
	case Bind:
		made.fd, err = bind(mount.Source, uint64(mount.attributes()))
	}
	if err != nil {
		return made, fmt.Errorf("mounting %s: %w", mount.Target, err)
	}
	return made, nil
}

func (m Mount) attributes() int {
	if m.Writable {
		return restricted
	}
	return restricted | readOnly
}

func bind(source string, attributes uint64) (int, error) {
	const flags = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC | unix.AT_RECURSIVE | unix.AT_SYMLINK_NOFOLLOW
	fd, err := unix.OpenTree(unix.AT_FDCWD, source, flags)
	if err != nil {
		return 0, err
	}
	return fd, unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes})
}

// overlay names its folders by descriptor, as options have a length limit and
// give meaning to commas and colons. Volatile spares a sync of the whole disk.
func overlay(mount Mount) (int, error) {
	// Without these attributes the mount succeeds, and removing a folder fails later.
	if err := unix.Setxattr(mount.Work, "user.sandbox", nil, 0); err != nil {
		return 0, fmt.Errorf("extended attributes: %w", err)
	}
	var names []string
	for _, path := range append([]string{mount.Source, mount.Work}, mount.Lower...) {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return 0, err
		}
		defer unix.Close(fd)
		names = append(names, "/proc/self/fd/"+strconv.Itoa(fd))
	}
	return newMount("overlay", mount.attributes(), "upperdir="+names[0], "workdir="+names[1],
		"lowerdir="+strings.Join(names[2:], ":"), "userxattr", "volatile")
}

func newMount(fileSystem string, attributes int, options ...string) (int, error) {
	fd, err := unix.Fsopen(fileSystem, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	for _, option := range append(options, "source="+fileSystem) {
		if name, value, ok := strings.Cut(option, "="); ok {
			err = unix.FsconfigSetString(fd, name, value)
		} else {
			err = unix.FsconfigSetFlag(fd, name)
		}
		if err != nil {
			return 0, fmt.Errorf("%s: %w", option, err)
		}
	}
	if err := unix.FsconfigCreate(fd); err != nil {
		return 0, err
	}
	return unix.Fsmount(fd, unix.FSMOUNT_CLOEXEC, attributes)
}

func enterEmptyRoot(stage string) error {
	root, err := newMount("tmpfs", restricted, "mode=0755")
	if err != nil {
		return err
	}
	if err := moveMount(root, stage); err != nil {
		return err
	}
	if err := unix.Chdir(stage); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), unix.Chdir("/"))
}

func (p piece) attach() error {
	if err := os.MkdirAll(filepath.Dir(p.target), 0o755); err != nil {
		return err
	}
	if p.link != "" {
		return os.Symlink(p.link, p.target)
	}
	var source unix.Stat_t
	err := unix.Fstat(p.fd, &source)
	if _, missing := os.Lstat(p.target); err == nil && missing != nil {
		if source.Mode&unix.S_IFMT == unix.S_IFDIR {
			err = os.Mkdir(p.target, 0o755)
		} else {
			err = os.WriteFile(p.target, nil, 0o644)
		}
	}
	if err != nil {
		return err
	}
	return moveMount(p.fd, p.target)
}

func moveMount(fd int, target string) error {
	defer unix.Close(fd)
	return unix.MoveMount(fd, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH)
}
