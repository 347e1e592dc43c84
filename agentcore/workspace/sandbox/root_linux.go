package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox/internal/executor"
)

// separateUser lets a bot that is root run its sandbox as a user with no rights
// on the host. ID-mapped mounts show that user as the owner of folders, so no
// file changes hands and new files belong to the folder's real owner.
func separateUser(folders []string) (user, error) {
	same := []syscall.SysProcIDMap{{Size: 65536}}
	u := user{uids: same, gids: same, separate: true}
	namespaces := map[[2]uint32]*os.File{}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		var info unix.Stat_t
		err := unix.Stat(folder, &info)
		owner := [2]uint32{info.Uid, info.Gid}
		if err == nil && namespaces[owner] == nil {
			namespaces[owner], err = ownerNamespace(int(info.Uid), int(info.Gid))
			defer namespaces[owner].Close()
		}
		var tree *os.File
		if err == nil {
			tree, err = mappedTree(folder, namespaces[owner])
		}
		if err != nil {
			closeAll(u.treeFiles)
			return user{}, err
		}
		u.trees = append(u.trees, folder)
		u.treeFiles = append(u.treeFiles, tree)
	}
	return u, nil
}

// ownerNamespace returns a user namespace that maps an owner to the sandbox's
// user. Only a new process can make one; it is killed before it does anything.
func ownerNamespace(uid, gid int) (*os.File, error) {
	holder := &exec.Cmd{Path: self, Args: []string{executor.Name}, Env: []string{}, SysProcAttr: &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER, UidMappings: ownerMapping(uid), GidMappings: ownerMapping(gid),
	}}
	if err := holder.Start(); err != nil {
		return nil, err
	}
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/user", holder.Process.Pid))
	_ = holder.Process.Kill()
	_ = holder.Wait()
	return namespace, err
}

// ownerMapping swaps two IDs and keeps the others. An unmapped ID would make a
// file unwritable, and chown fail in a way that cp -p does not forgive.
func ownerMapping(owner int) []syscall.SysProcIDMap {
	if owner == unprivilegedID {
		return []syscall.SysProcIDMap{{Size: unprivilegedID + 1}}
	}
	return slices.DeleteFunc([]syscall.SysProcIDMap{
		{ContainerID: owner, HostID: unprivilegedID, Size: 1},
		{ContainerID: unprivilegedID, HostID: owner, Size: 1},
		{Size: min(owner, unprivilegedID)},
		{ContainerID: owner + 1, HostID: owner + 1, Size: unprivilegedID - owner - 1},
	}, func(ids syscall.SysProcIDMap) bool { return ids.Size <= 0 })
}

func mappedTree(folder string, namespace *os.File) (*os.File, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, folder, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return nil, err
	}
	// Private, or what the executor mounts in it would appear on the host too.
	attributes := unix.MountAttr{
		Attr_set:    unix.MOUNT_ATTR_IDMAP,
		Userns_fd:   uint64(namespace.Fd()),
		Propagation: unix.MS_PRIVATE,
	}
	if err := unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attributes); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), folder), nil
}
