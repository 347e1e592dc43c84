package proof_test

import (
	"context"
	"encoding/json"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/sandbox"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakegithub/githubtest"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/site"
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

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a repository with its site.
type rig struct {
	repo *git.Repository
	base string
	site *site.Site
}

// settings are those of a rig. The sandbox is none, unless it is given.
type settings struct {
	setup, check string
	sandbox      sandbox.Kind
}

// newRig gives commands a folder, $OUTSIDE, that all sandboxes of the kind none share.
func newRig(t testing.TB, base files, given settings) *rig {
	t.Helper()
	ctx, dir := t.Context(), t.TempDir()
	remote := githubtest.New(t).NewRepo("acme/calc", fakegithub.Files(base))
	repo, err := git.Open(ctx, git.Options{
		Dir: filepath.Join(dir, "git"), URL: remote.CloneURL,
		Token: func(context.Context) (string, error) { return remote.ActionsToken(), nil },
	})
	must(t, err)
	t.Cleanup(func() { must(t, repo.Close()) })
	r := &rig{repo: repo, base: remote.SHA("main")}
	_, err = repo.Fetch(ctx, r.base)
	must(t, err)
	box := sandbox.Config{Kind: given.sandbox, Dir: filepath.Join(dir, "repo"), ScratchDir: dir}
	if box.Kind == "" {
		box.Kind, box.Env = sandbox.None, []string{"GOCACHE=" + goCache(), "GOFLAGS=-vet=off", "GOWORK=off", "OUTSIDE=" + dir}
	}
	r.site, err = site.Open(ctx, site.Options{
		Git: repo, Trusted: r.base, Frozen: r.base, Secrets: secret.NewRegistry(), Sandbox: box,
		Setup: given.setup, Check: given.check, SetupDeadline: time.Now().Add(time.Hour),
	})
	must(t, err)
	t.Cleanup(func() { must(t, r.site.Close()) })
	must(t, r.site.CheckBase(r.base))
	return r
}

var goCache = sync.OnceValue(func() string {
	printed, _ := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(printed))
})

func (r *rig) prove(ctx context.Context, t testing.TB, change files, command string) (proof.Report, error) {
	t.Helper()
	objects, edits := r.repo.Objects(), git.Edits{}
	for name, text := range change {
		blob, err := objects.WriteBlob([]byte(text))
		must(t, err)
		edits[name] = git.Node{Mode: filemode.Regular, ID: blob}
		if text == gone {
			edits[name] = git.Node{}
		}
	}
	tree, err := objects.Edit(plumbing.NewHash(r.repo.TreeOf(r.base)), edits)
	must(t, err)
	return r.site.Prove(ctx, r.base, tree.String(), command)
}

// story is a change and what the proof must say of it.
type story struct {
	name    string
	change  files
	command string

	verdict                   proof.Verdict
	cause                     proof.Cause
	fixed, preexisting, flaky []string
	flags                     string // their kinds
	output                    string // in the problem's output
	stages                    string // the runs, if given
}

func (r *rig) tell(t *testing.T, s story) proof.Report {
	t.Helper()
	report, err := r.prove(t.Context(), t, s.change, s.command)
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
	var flags []string
	for _, flag := range report.Flags {
		flags = append(flags, string(flag.Kind))
	}
	ready := s.verdict == proof.Proven || s.cause == proof.NewCode || s.cause == proof.OnlyProse
	encoded, err := json.MarshalIndent(report, "", " ")
	must(t, err)
	var decoded proof.Report
	must(t, json.Unmarshal(encoded, &decoded))
	if diff := cmp.Diff(report, decoded); diff != "" {
		t.Errorf("JSON changes the report:\n%s", diff)
	}
	right := report.Verdict == s.verdict && problem.Cause == s.cause && strings.Contains(problem.Output, s.output) &&
		slices.Equal(report.Fixed, s.fixed) && slices.Equal(report.Preexisting, s.preexisting) && slices.Equal(report.Flaky, s.flaky) &&
		strings.Join(flags, " ") == s.flags && report.Ready() == (ready && s.flags == "") &&
		(s.stages == "" || s.stages == strings.Join(stages, " "))
	if !right {
		s.change = nil
		t.Errorf("want %+v, got %s", s, encoded)
	}
}
