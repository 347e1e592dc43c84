package main

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/rehearse"
)

// calculator is a clone with a fix that its test shows, and then a change whose test passed before.
func calculator(t *testing.T) (clone gittest.Upstream, first, fix, idle string) {
	test := func(name, numbers, sum string) string {
		return `echo 1..1; [ "$(sh src/add.sh ` + numbers + `)" = ` + sum + ` ] || printf 'not '; echo "ok 1 - ` + name + `"` + "\n"
	}
	clone, first = gittest.NewUpstream(t, gittest.Files{
		"Makefile": "test:\n\tsh tests/add.sh\n", "src/add.sh": "echo $(($1 - $2))\n", "tests/add.sh": test("adds", "2 0", "2"),
	})
	fix = clone.Commit(gittest.Files{"src/add.sh": "echo $(($1 + $2))\n", "tests/add.sh": test("adds", "2 3", "5")})
	idle = clone.Commit(gittest.Files{"src/add.sh": "echo $(($2 + $1))\n", "tests/add.sh": test("adds", "3 3", "6")})
	return clone, first, fix, idle
}

func rehearsal(t *testing.T, dir, args string, envs ...fakegithub.Env) *process {
	p := program(t, "rehearse"+args, envs...)
	p.Dir = dir
	return p
}

func TestRehearseReplaysFromASubfolderAndLeavesTheCloneAlone(t *testing.T) {
	t.Parallel()
	clone, _, fix, idle := calculator(t)
	clone.Sh("echo 'exit 1' > src/add.sh")
	const everyFile = "find . -type f | sort | xargs cksum"
	before := clone.Sh(everyFile)

	p := rehearsal(t, filepath.Join(clone.Dir, "src"), "").exits(0)
	story.Holds(t, p.stdout.String(), "make test", idle[:8]+"  checked", "passes without the change",
		fix[:8]+"  proven", "adds", "The recipe works: 1 of 2 proven.")
	story.Holds(t, p.stderr.String(), "[2/2] "+fix[:8])
	if strings.Count(p.stdout.String(), "The recipe for") != 1 {
		t.Errorf("one recipe was not printed once:\n%s", &p.stdout)
	}
	gittest.Equal(t, "the clone", clone.Sh(everyFile), before)
}

func TestRehearseSaysWhatToSetAndTakesUncommittedSettings(t *testing.T) {
	t.Parallel()
	clone, _, fix, _ := calculator(t)
	gittest.Files{".github/resolver.yml": "setup: echo no compiler here; false\r\n"}.Write(t, clone.Dir)

	p := rehearsal(t, clone.Dir, "|--json|"+fix).exits(1)
	story.Holds(t, p.stderr.String(), "The recipe does not work", "      no compiler here", "setup setting")
	var result rehearse.Result
	gittest.Check(t, json.Unmarshal(p.stdout.Bytes(), &result))
	if replay := result.Replays[0]; result.Works || replay.ID != fix || replay.Proof.Problem.Cause != proof.BaseNotSetUp {
		t.Error(&p.stdout)
	}
}

func TestRehearseTriesTheRecipeWhereNoCommitSuits(t *testing.T) {
	t.Parallel()
	clone, first, _, _ := calculator(t)
	clone.Sh("git checkout -q " + first)
	story.Holds(t, rehearsal(t, clone.Dir, "").exits(0).stdout.String(), "only tried on HEAD", "Set-up and the check work.")
	story.Holds(t, rehearsal(t, clone.Dir, "|--check|none").exits(1).stdout.String(), "check setting")
	story.Holds(t, rehearsal(t, clone.Dir, "|--last|0").exits(2).stderr.String(), "--last")
	story.Holds(t, rehearsal(t, clone.Dir, "|--check|sleep 600|--timeout|2s").exits(1).stdout.String(), "timeout setting")
}

func TestAnInterruptedRehearsalLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	clone, _, _, _ := calculator(t)
	state := t.TempDir()
	p := rehearsal(t, clone.Dir, "|--json|--setup|sleep 600|--state-dir|"+state)
	p.Stderr = nil
	progress := bufio.NewReader(gittest.Must(p.StderrPipe()))
	gittest.Check(t, p.Start())
	for line := ""; !strings.Contains(line, "setting up"); {
		line = gittest.Must(progress.ReadString('\n'))
	}
	gittest.Check(t, p.Process.Signal(os.Interrupt))
	rest, _ := progress.ReadString(0)
	story.Holds(t, rest, "the rehearsal was interrupted")
	story.Holds(t, p.exits(1).stdout.String(), `"replays":[]`)
	gittest.Equal(t, "what is left", gittest.Must(filepath.Glob(state+"/work/*")), nil)
}
