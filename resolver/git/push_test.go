package git_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/resolver/git"
)

func TestPushHoldsItsLease(t *testing.T) {
	t.Parallel()
	r := gittest.NewRun(t, gittest.Files{"a": "1\n2\n3\n4\n5\n"})
	r.Agent(`printf 'bot\n2\n3\n4\n5\n' >a`)
	change, _ := r.Export()
	const branch = "resolver/#1(中)"
	saved, final := gittest.BotCommit(r.Repo, change.Tree, "[skip ci]", r.Base), gittest.BotCommit(r.Repo, change.Tree, "Fix", r.Base)

	gittest.Check(t, r.Repo.Push(t.Context(), saved, branch, ""))
	gittest.Check(t, r.Repo.Push(t.Context(), saved, branch, ""))
	gittest.Check(t, r.Repo.Push(t.Context(), final, branch, saved))
	gittest.Equal(t, "pushed", r.Sh("git checkout -q '"+branch+"'; git rev-parse HEAD"), final)

	theirs := r.Commit(gittest.Files{"a": "bot\n2\n3\n4\nperson\n"})
	gittest.Check(t, r.Repo.Push(t.Context(), final, branch, saved))
	for _, expected := range []string{final, ""} {
		var moved *git.MovedError
		if err := r.Repo.Push(t.Context(), saved, branch, expected); !errors.As(err, &moved) || moved.Head != theirs {
			t.Errorf("got %v, want a MovedError with the person's commit", err)
		}
	}
	gittest.Equal(t, "the person's commit stays", r.Sh("git rev-parse HEAD"), theirs)
}

func TestPushNamesTheRefusal(t *testing.T) {
	t.Parallel()
	u, base := gittest.NewUpstream(t, gittest.Files{"a": "1"})
	repo := gittest.Open(t, git.Options{URL: u.Dir}, base)
	commit := gittest.BotCommit(repo, base, "Fix", base)
	for message, want := range map[string]git.Refusal{
		"refusing to allow a GitHub App to create or update workflow `.github/workflows/ci.yml` without `workflows` permission": git.RefusedWorkflows,
		"GH013: Repository rule violations found. Commits must have verified signatures.":                                       git.RefusedSignature,
		"GH006: Protected branch update failed": git.RefusedProtection,
		"not today":                             git.RefusedOther,
	} {
		gittest.Files{".git/hooks/pre-receive": "#!/bin/sh\necho '" + message + "'; exit 1"}.Write(t, u.Dir)
		var refused *git.RefusedError
		if err := repo.Push(t.Context(), commit, "fix", ""); !errors.As(err, &refused) || refused.Cause != want || !strings.Contains(refused.Reason, message) {
			t.Errorf("got %#v, want %s with the server's words", err, want)
		}
	}
}

func TestCommitsKeepTheirFacts(t *testing.T) {
	t.Parallel()
	u, base := gittest.NewUpstream(t, gittest.Files{"a": "1"})
	repo := gittest.Open(t, git.Options{URL: u.Dir}, base)
	want := git.Commit{
		Tree: gittest.Must(repo.Commit(base)).Tree, Parents: []string{base}, Message: "Fix\n\nWhy.\n", Time: time.Unix(1e9, 0),
		Author: git.Person{Name: "Ada parent x", Email: "ada@example.com"}, Committer: git.Person{Name: "Ada parent x", Email: "ada@example.com"},
	}
	given := want
	given.Author.Name = "Ada\nparent <x>"
	id := gittest.Must(repo.WriteCommit(given))
	gittest.Equal(t, "read back", gittest.Must(repo.Commit(id)), want)
	gittest.Sh(t, repo.Dir(), "git --git-dir=. fsck --strict")
}

func TestRebase(t *testing.T) {
	t.Parallel()
	r := gittest.NewRun(t, gittest.Files{"a": "1\n2\n3\n4\n5\n"})
	r.Agent(`printf 'bot\n2\n3\n4\n5\n' >a`)
	change, _ := r.Export()
	r.Sh("mv a b")
	apart := r.Commit(gittest.Files{"b": "1\n2\n3\n4\nperson\n"})
	clashing := r.Commit(gittest.Files{"b": "x\n2\n3\n4\n5\n"})
	gittest.Must(r.Repo.Fetch(t.Context(), apart, clashing))

	rebased, conflicts, err := r.Repo.Rebase(t.Context(), change, apart)
	gittest.Check(t, err)
	gittest.Equal(t, "conflicts", conflicts, nil)
	gittest.Equal(t, "base", rebased.Base, apart)
	gittest.Equal(t, "tree", r.FilesOf(rebased.Tree), gittest.Files{"b": "bot\n2\n3\n4\nperson\n"})
	_, conflicts, err = r.Repo.Rebase(t.Context(), change, clashing)
	gittest.Check(t, err)
	gittest.Equal(t, "conflicts", conflicts, []string{"b"})
}

func TestBringingAPullRequestUpToDate(t *testing.T) {
	t.Parallel()
	u, _ := gittest.NewUpstream(t, gittest.Files{"a": "1\n", "b": "1\n"})
	u.Sh("git checkout -qb pr")
	head := u.Commit(gittest.Files{"a": "pr\n", "b": "pr\n"})
	u.Sh("git checkout -q main")
	base := u.Commit(gittest.Files{"a": "main\n", "b": "main\n", ".github/ci": "new\n"})
	repo := gittest.Open(t, git.Options{URL: u.Dir}, head, base)
	merge, err := repo.Merge(t.Context(), head, base)
	gittest.Check(t, err)
	gittest.Equal(t, "conflicts", merge.Conflicts, []string{"a", "b"})

	tree, ws := gittest.CheckOut(t, repo, head)
	gittest.Check(t, tree.Apply(t.Context(), ws, merge.Tree))
	resolve := func(script string) git.Change {
		gittest.Sh(t, ws.Root(), script)
		change, _, err := tree.Export(t.Context(), ws, merge.Tree)
		gittest.Check(t, err)
		return change
	}
	gittest.Equal(t, "half done", gittest.Must(repo.Unresolved(merge, resolve("echo both >a").Tree)), []string{"b"})
	change := resolve("echo '<<<<<<< an example' >b")
	gittest.Equal(t, "done", gittest.Must(repo.Unresolved(merge, change.Tree)), nil)
	gittest.Equal(t, "what is judged", gittest.Summary(change), []string{"modified a", "modified b"})
	gittest.Check(t, repo.Push(t.Context(), gittest.BotCommit(repo, change.Tree, "Merge", head, base), "pr", head))
	gittest.Equal(t, "merged", u.Sh("git merge-base main pr; git show pr:.github/ci"), base+"\nnew")
}

func TestACommitMadeElsewhereFromEntriesMovesTheBranch(t *testing.T) {
	t.Parallel()
	r := gittest.NewRun(t, gittest.Files{"gone": "y\n", "run": "x\n"})
	r.Agent("rm gone; chmod +x run; ln -s run link")
	change, _ := r.Export()
	for _, entry := range gittest.Must(r.Repo.Entries(change)) {
		if entry.Mode == "" {
			r.Sh("git rm -q --cached " + entry.Path)
			continue
		}
		gittest.Equal(t, "id", r.Sh("printf '"+string(entry.Content)+"' | git hash-object -w --stdin"), entry.ID)
		r.Sh(fmt.Sprintf("git update-index --add --cacheinfo %s,%s,%s", entry.Mode, entry.ID, entry.Path))
	}
	made := r.Sh("git commit-tree -m signed -p HEAD $(git write-tree)")
	gittest.Check(t, r.Repo.Push(t.Context(), made, "main", r.Base))
	gittest.Equal(t, "tree", r.Sh("git rev-parse main^{tree}"), change.Tree)
}

func TestSubsetKeepsRenamesWhole(t *testing.T) {
	t.Parallel()
	u, base := gittest.NewUpstream(t, gittest.Files{"code": "bug\n", "old_test": "test\n"})
	u.Sh("mv old_test new_test")
	next := u.Commit(gittest.Files{"code": "fixed\n", "dir/b_test": "b\n"})
	repo := gittest.Open(t, git.Options{URL: u.Dir}, base, next)
	before, err := repo.Subset(t.Context(), gittest.Must(repo.Compare(t.Context(), base, next)), func(f git.FileChange) bool { return strings.HasSuffix(f.Path, "_test") })
	gittest.Check(t, err)
	gittest.Equal(t, "tree", gittest.ReadFiles(t, gittest.Must(repo.FS(before.Tree))), gittest.Files{"code": "bug\n", "new_test": "test\n", "dir/b_test": "b\n"})
}
