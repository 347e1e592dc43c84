package sandbox

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox/internal/executor"
)

const (
	userName   = "sandbox"
	insideHome = "/home/" + userName
	// unprivilegedID is the user and group inside when the bot is root. It is
	// reserved, so no account has it, and is within a container's 65536.
	unprivilegedID = 65533
)

// view is what differs between the sandboxes of one Config.
type view struct {
	folder  string // this sandbox's own, in the scratch folder
	project executor.Mount
	home    executor.Mount
	git     *gitGuard // when working in place
	// beside are the further folders of a Draft: the repository around the project, or its git folder.
	beside []executor.Mount
	// owned are further host folders that the sandbox uses with their owner's rights.
	owned   []string
	env     []string
	trusted bool
	// disposable means that the project is a Site's, not the user's own.
	disposable bool
}

func (v view) temporary() []executor.Mount {
	return []executor.Mount{
		writable(filepath.Join(v.folder, "tmp"), "/tmp"),
		writable(filepath.Join(v.folder, "var-tmp"), "/var/tmp"),
	}
}

// writable lists the mounts that programs may change.
func (v view) writable() []executor.Mount {
	mounts := append(v.temporary(), v.project, v.home)
	for _, mount := range v.beside {
		if mount.Writable {
			mounts = append(mounts, mount)
		}
	}
	if v.git != nil {
		for _, folder := range v.git.writable[1:] {
			mounts = append(mounts, writable(folder, folder))
		}
	}
	return mounts
}

// forSubfolder helps the tools that look upwards from a subfolder into its read-only repository.
func (v view) forSubfolder(git *gitGuard) view {
	if len(git.around) == 0 {
		return v
	}
	v.env = append(v.env, "GIT_DISCOVERY_ACROSS_FILESYSTEM=1") // each overlay is a file system
	if exists(git.around[0], "Cargo.toml") {
		v.env = append(v.env, "CARGO_TARGET_DIR=/tmp/target")
	}
	return v
}

func writable(source, target string) executor.Mount {
	return executor.Mount{Source: source, Target: target, Writable: true}
}

// identity is the user and group that programs inside see.
func identity() (uid, gid int) {
	if os.Geteuid() == 0 {
		return unprivilegedID, unprivilegedID
	}
	return os.Geteuid(), os.Getegid()
}

// accounts are the files that name that user, as Java, git and PostgreSQL look it up.
func accounts(uid, gid int) map[string]string {
	return map[string]string{
		"/etc/passwd": fmt.Sprintf("%s:x:%d:%d:Sandbox:%s:/bin/bash\n", userName, uid, gid, insideHome) +
			"root:x:0:0::/root:/bin/false\nnobody:x:65534:65534::/:/bin/false\n",
		"/etc/group": fmt.Sprintf("%s:x:%d:\nroot:x:0:\nnogroup:x:65534:\n", userName, gid),
	}
}
