package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox/internal/executor"
)

const self = "/proc/self/exe"

// user is how the sandbox's user relates to the host's.
type user struct {
	uids, gids []syscall.SysProcIDMap
	// trees are folders, and the mounts that make them the sandbox user's own.
	trees     []string
	treeFiles []*os.File
	// separate means that the user is not the bot's own on the host.
	separate bool
}

func (s *shared) startInNamespaces(ctx context.Context, v view) (running, error) {
	uid, gid := identity()
	own := user{
		uids: []syscall.SysProcIDMap{{ContainerID: uid, HostID: os.Geteuid(), Size: 1}},
		gids: []syscall.SysProcIDMap{{ContainerID: gid, HostID: os.Getegid(), Size: 1}},
	}
	if os.Geteuid() == 0 {
		if separate, err := separateUser(s.ownedFolders(v)); err == nil {
			process, err := s.startAs(ctx, v, separate)
			if err == nil || errors.Is(err, executor.ErrOverlay) || ctx.Err() != nil {
				return process, err
			}
		}
		var project unix.Stat_t
		if unix.Stat(s.config.Dir, &project) == nil && project.Uid != 0 {
			return running{}, fmt.Errorf("%s belongs to user %d, whom root cannot stand in for here "+
				"(no ID-mapped mounts): run as that user", s.config.Dir, project.Uid)
		}
	}
	process, err := s.startAs(ctx, v, own)
	if err != nil && !errors.Is(err, executor.ErrOverlay) && ctx.Err() == nil {
		advice := remedy(err.Error(), readSmall, os.Getenv("GITHUB_ACTIONS") == "true")
		err = fmt.Errorf("cannot start the sandbox: %w%s", err, advice)
	}
	return process, err
}

// ownedFolders are those that the sandbox uses with their owner's rights.
func (s *shared) ownedFolders(v view) []string {
	folders := slices.Concat([]string{s.scratch.path, s.config.Dir}, v.home.Lower, v.owned)
	if v.git != nil {
		folders = slices.Concat(folders, v.git.writable[1:], v.git.around)
	}
	for _, mount := range s.named {
		if !withinAny(mount.Source, systemFolders()) {
			folders = append(folders, mount.Source)
		}
	}
	return folders
}

func (s *shared) startAs(ctx context.Context, v view, u user) (running, error) {
	process, err := startExecutor(u)
	if err != nil {
		return running{}, err
	}
	uid, gid := identity()
	var covered []string
	if !u.separate { // without capabilities, the user still owns its files
		covered = s.privateFiles()
	}
	mounts, err := s.mounts(v, uid, gid, covered)
	stage := filepath.Join(v.folder, "root")
	spec := s.spec(v)
	if err = errors.Join(err, makeFolders(stage)); err != nil {
		return running{}, errors.Join(err, process.stop())
	}
	spec.Stage, spec.Trees, spec.Mounts = stage, u.trees, mounts
	spec.SharedMemory = s.config.Limits.Memory / 4
	// The watchdog acts at the limit. This stops what grows faster than it looks.
	spec.MaxProcesses = 2 * uint64(s.config.Limits.Processes)
	return process, process.configure(ctx, spec)
}

func startExecutor(u user) (running, error) {
	defer closeAll(u.treeFiles)
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return running{}, err
	}
	_ = unix.SetNonblock(pair[0], true) // so that Close interrupts a Read
	ours, theirs := os.NewFile(uintptr(pair[0]), "sandbox"), os.NewFile(uintptr(pair[1]), "bot")
	defer theirs.Close()
	uid, gid := identity()
	var complaints firstBytes
	command := &exec.Cmd{
		Path: self, Args: []string{executor.Name}, Env: []string{},
		Stdin: theirs, Stdout: theirs, Stderr: &complaints, ExtraFiles: u.treeFiles,
		SysProcAttr: &syscall.SysProcAttr{
			Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC |
				unix.CLONE_NEWNET | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP,
			UidMappings: u.uids, GidMappings: u.gids, GidMappingsEnableSetgroups: u.separate,
			Credential:  &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid), NoSetGroups: !u.separate},
			AmbientCaps: setUpCapabilities(),
			Setsid:      true, // away from the user's terminal and its Ctrl-C
		},
	}
	if err := command.Start(); err != nil {
		return running{}, errors.Join(fmt.Errorf("creating namespaces: %w", err), ours.Close())
	}
	return running{
		stream:       ours,
		proc:         "/proc/" + strconv.Itoa(command.Process.Pid) + "/root/proc",
		killPrograms: func() { _ = command.Process.Signal(unix.SIGUSR1) },
		stop: sync.OnceValue(func() error {
			_ = command.Process.Kill()
			_ = command.Wait()
			ours.Close()
			return complaints.err()
		}),
	}, nil
}

// setUpCapabilities count only in the new namespaces, and only until the
// executor has built them. Overlays go on using them to copy files up.
func setUpCapabilities() []uintptr {
	return []uintptr{
		unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE,
		unix.CAP_DAC_OVERRIDE, unix.CAP_DAC_READ_SEARCH, unix.CAP_FOWNER, unix.CAP_CHOWN, unix.CAP_FSETID,
	}
}

// remedy says what to change so that namespaces work, given the failure and a
// reader of the kernel's settings.
func remedy(failure string, read func(path string) string, inActions bool) string {
	const runners = "\nIn GitHub Actions, run the job on a virtual machine, such as ubuntu-latest, " +
		"and not on ubuntu-slim. A job with \"container:\" needs \"options: --privileged\", " +
		"and a runner on Kubernetes needs a privileged pod."
	refused := strings.Contains(failure, "not permitted") || strings.Contains(failure, "permission denied")
	var advice string
	switch {
	case read("/proc/sys/user/max_user_namespaces") == "0":
		advice = "User namespaces are switched off. Run: sudo sysctl -w user.max_user_namespaces=15000"
	case strings.Contains(failure, "not implemented"):
		advice = "The built-in sandbox needs Linux 5.12 or later."
	case !refused:
		return ""
	case read("/proc/sys/kernel/unprivileged_userns_clone") == "0":
		advice = "User namespaces are for root only. Run: sudo sysctl -w kernel.unprivileged_userns_clone=1"
	case strings.Contains(read("/proc/self/status"), "Seccomp:\t2") || strings.Contains(failure, "mounting /proc"):
		if inActions { // there the files of the example are absent, and Docker would mount the host's folders
			return runners
		}
		advice = "This container forbids namespaces or a new /proc. Start it with: " +
			"--security-opt seccomp=examples/compose/seccomp.json " +
			"--security-opt apparmor=unconfined --security-opt systempaths=unconfined"
	case read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1":
		advice = "AppArmor restricts user namespaces. " +
			"Run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
	default:
		advice = "This machine refuses user namespaces, as it does in a chroot or under a security policy."
	}
	advice = "\n" + advice + "\nOr use Docker: " + setImage + "."
	if inActions {
		advice += runners
	}
	return advice
}

func machineMemory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)
	return int64(info.Totalram) * int64(info.Unit)
}

// killProcess takes a folder of the sandbox's /proc, whose numbers mean nothing here.
func killProcess(folder string) {
	if process, err := os.Open(folder); err == nil {
		_ = unix.PidfdSendSignal(int(process.Fd()), unix.SIGKILL, nil, 0)
		process.Close()
	}
}
