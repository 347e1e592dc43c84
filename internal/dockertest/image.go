package dockertest

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Recipe is an image made of a few of this machine's programs, since a test reaches no registry.
type Recipe struct {
	Name string
	// Programs are added to bash, git and the common tools, in /usr/bin.
	Programs string
	// Script runs in the image's root folder, before the libraries are gathered.
	Script string
	// Instruction is a line of a Dockerfile, such as ENV or CMD.
	Instruction string
}

// Import gives the image to an engine.
func (r Recipe) Import(t testing.TB, address string) {
	run(t, address, t.TempDir(), strings.Join([]string{
		`mkdir -p usr/{bin,lib/git-core,lib64} etc
		ln -s usr/bin usr/lib usr/lib64 .
		ln -s ../../bin/git usr/lib/git-core/git
		for name in bash sh cat chmod cp cut dd echo env git grep head id ln ls mkdir mkfifo mv printf ps rm rmdir \
			sed seq setsid sleep sort stat stty tail tee test timeout touch tr true false truncate tty uname \
			unshare wc xargs yes ` + r.Programs + `; do
			cp -L "$(PATH=/usr/bin:/bin:/usr/sbin type -P $name)" usr/bin
		done`,
		r.Script,
		`find . -type f -perm -100 | xargs ldd 2>/dev/null | grep -o '[[:space:]]/[^ ]*' | sort -u |
			xargs cp -L --parents -t .
		chmod -R a+rX .; tar --owner=0 --group=0 -c . | docker import --change "$1" - "$2"`,
	}, "\n"), r.Instruction, r.Name)
}

func run(t testing.TB, address, dir, script string, args ...string) {
	t.Helper()
	command := exec.Command("bash", append([]string{"-ec", script, "bash"}, args...)...)
	command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "DOCKER_HOST=" + address}
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
