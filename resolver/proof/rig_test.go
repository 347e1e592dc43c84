package proof_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// files is a tree, or a change to one, in which gone deletes a file.
type files map[string]string

const gone = "\x00gone"

func (f files) with(change files) files {
	merged := maps.Clone(f)
	maps.Copy(merged, change)
	maps.DeleteFunc(merged, func(_, text string) bool { return text == gone })
	return merged
}

func (f files) fs() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig stands in for the sandboxes: it freezes a folder after set-up, and gives
// out copies of it at the same path.
type rig struct {
	base     files
	dir      string
	env      []string
	commands recipe.Recipe
	open     bool
}

func newRig(t *testing.T, base files, commands recipe.Recipe) *rig {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	r := &rig{base: base, dir: dir, commands: commands}
	must(t, os.CopyFS(r.root(), base.fs()))
	must(t, os.Mkdir(filepath.Join(dir, "home"), 0o755))
	goEnv, err := exec.Command("go", "env", "GOCACHE").Output()
	must(t, err)
	home, _ := os.UserHomeDir()
	r.env = slices.Concat([]string{"RUSTUP_HOME=" + filepath.Join(home, ".rustup")}, workspace.WithoutCredentials(os.Environ()), []string{
		"HOME=" + filepath.Join(dir, "home"), "GOCACHE=" + string(bytes.TrimSpace(goEnv)), "GOFLAGS=-vet=off", "GOWORK=off", "OUTSIDE=" + dir,
		"MAVEN_OPTS=-Duser.home=" + filepath.Join(dir, "home"), "GRADLE_USER_HOME=" + filepath.Join(dir, "home", ".gradle"),
	})
	if commands.Setup != "" {
		r.shell(t, commands.Setup)
	}
	must(t, exec.Command("cp", "-Rp", r.root(), filepath.Join(dir, "frozen")).Run())
	return r
}

func (r *rig) root() string { return filepath.Join(r.dir, "repo") }

// shell runs a command as the agent would, and wants it to succeed.
func (r *rig) shell(t *testing.T, command string) {
	t.Helper()
	shell := exec.Command("bash", "-c", r.commands.Script(command))
	shell.Dir, shell.Env = r.root(), r.env
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}

type tracked struct {
	workspace.Workspace
	rig *rig
}

func (s tracked) Close() error {
	s.rig.open = false
	return s.Workspace.Close()
}

func (r *rig) request(t *testing.T, change files, command string) proof.Request {
	t.Cleanup(func() {
		if r.open {
			t.Error("a sandbox was left open")
		}
	})
	return proof.Request{
		Base: r.base.fs(), Changed: r.base.with(change).fs(), Paths: slices.Sorted(maps.Keys(change)),
		TestCommand: command, Recipe: r.commands,
		Open: func(_ context.Context, include func(string) bool) (workspace.Workspace, error) {
			if r.open {
				t.Error("two sandboxes are open")
			}
			r.open = true
			must(t, os.RemoveAll(r.root()))
			must(t, exec.Command("cp", "-Rp", filepath.Join(r.dir, "frozen"), r.root()).Run())
			for name, text := range change {
				if file := filepath.Join(r.root(), name); include(name) && text == gone {
					must(t, os.Remove(file))
				} else if include(name) {
					must(t, os.MkdirAll(filepath.Dir(file), 0o755))
					must(t, os.WriteFile(file, []byte(text), fs.ModePerm))
				}
			}
			local, err := workspace.NewLocal(r.root(), workspace.WithEnv(r.env))
			return tracked{local, r}, err
		},
	}
}

// story is a change and what the proof must say of it.
type story struct {
	name    string
	change  files
	command string

	verdict                   proof.Verdict
	cause                     proof.Cause
	fixed, preexisting, flaky []string
	flagged                   bool
	output                    string // in the problem's output
	stages                    string // the runs, if given
}

func (r *rig) tell(t *testing.T, s story) proof.Report {
	t.Helper()
	report, err := proof.Prove(t.Context(), r.request(t, s.change, s.command))
	must(t, err)
	s.check(t, report)
	return report
}

func (s story) check(t *testing.T, report proof.Report) {
	t.Helper()
	var problem proof.Problem
	if report.Problem != nil {
		problem = *report.Problem
	}
	var stages []string
	for _, run := range report.Runs {
		stages = append(stages, string(run.Stage))
	}
	encoded, err := json.MarshalIndent(report, "", " ")
	must(t, err)
	var decoded proof.Report
	must(t, json.Unmarshal(encoded, &decoded))
	if diff := cmp.Diff(report, decoded); diff != "" {
		t.Errorf("JSON changes the report:\n%s", diff)
	}
	right := report.Verdict == s.verdict && problem.Cause == s.cause && strings.Contains(problem.Output, s.output) &&
		slices.Equal(report.Fixed, s.fixed) && slices.Equal(report.Preexisting, s.preexisting) && slices.Equal(report.Flaky, s.flaky) &&
		(len(report.Flags) > 0) == s.flagged && report.Ready() == (s.verdict == proof.Proven && !s.flagged) &&
		(s.stages == "" || s.stages == strings.Join(stages, " "))
	if !right {
		s.change = nil
		t.Errorf("want %+v, got %s", s, encoded)
	}
}
