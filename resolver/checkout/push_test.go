package checkout

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestPushHoldsItsLease(t *testing.T) {
	t.Parallel()
	r := newRun(t, files{"a": "1\n2\n3\n4\n5\n"})
	r.agent(`printf 'bot\n2\n3\n4\n5\n' >a`)
	change, _ := r.export()
	const branch = "resolver/#1(中)"
	saved, final := botCommit(r.repo, change.Tree, "[skip ci]", r.base), botCommit(r.repo, change.Tree, "Fix", r.base)

	check(t, r.repo.Push(t.Context(), saved, branch, ""))
	check(t, r.repo.Push(t.Context(), saved, branch, ""))
	check(t, r.repo.Push(t.Context(), final, branch, saved))
	equal(t, "pushed", r.sh("git checkout -q '"+branch+"'; git rev-parse HEAD"), final)

	theirs := r.commit(files{"a": "bot\n2\n3\n4\nperson\n"})
	check(t, r.repo.Push(t.Context(), final, branch, saved))
	for _, expected := range []string{final, ""} {
		var moved *MovedError
		if err := r.repo.Push(t.Context(), saved, branch, expected); !errors.As(err, &moved) || moved.Head != theirs {
			t.Errorf("got %v, want a MovedError with the person's commit", err)
		}
	}
	equal(t, "the person's commit stays", r.sh("git rev-parse HEAD"), theirs)
}

func TestPushNamesTheRefusal(t *testing.T) {
	t.Parallel()
	u, base := newUpstream(t, files{"a": "1"})
	repo := open(t, Options{URL: u.dir}, base)
	commit := botCommit(repo, base, "Fix", base)
	for message, want := range map[string]Refusal{
		"refusing to allow a GitHub App to create or update workflow `.github/workflows/ci.yml` without `workflows` permission": RefusedWorkflows,
		"GH013: Repository rule violations found. Commits must have verified signatures.":                                       RefusedSignature,
		"GH006: Protected branch update failed": RefusedProtection,
		"not today":                             RefusedOther,
	} {
		files{".git/hooks/pre-receive": "#!/bin/sh\necho '" + message + "'; exit 1"}.write(t, u.dir)
		var refused *RefusedError
		if err := repo.Push(t.Context(), commit, "fix", ""); !errors.As(err, &refused) || refused.Cause != want || !strings.Contains(refused.Reason, message) {
			t.Errorf("got %#v, want %s with the server's words", err, want)
		}
	}
}

func TestCommitsKeepTheirFacts(t *testing.T) {
	t.Parallel()
	u, base := newUpstream(t, files{"a": "1"})
	repo := open(t, Options{URL: u.dir}, base)
	want := Commit{
		Tree: must(repo.Commit(base)).Tree, Parents: []string{base}, Message: "Fix\n\nWhy.\n", Time: time.Unix(1e9, 0),
		Author: Person{"Ada parent x", "ada@example.com"}, Committer: Person{"Ada parent x", "ada@example.com"},
	}
	given := want
	given.Author.Name = "Ada\nparent <x>"
	id := must(repo.WriteCommit(given))
	equal(t, "read back", must(repo.Commit(id)), want)
	must(repo.git(t.Context(), "fsck", "--strict"))
}

func TestRebase(t *testing.T) {
	t.Parallel()
	r := newRun(t, files{"a": "1\n2\n3\n4\n5\n"})
	r.agent(`printf 'bot\n2\n3\n4\n5\n' >a`)
	change, _ := r.export()
	r.sh("mv a b")
	apart := r.commit(files{"b": "1\n2\n3\n4\nperson\n"})
	clashing := r.commit(files{"b": "x\n2\n3\n4\n5\n"})
	must(r.repo.Fetch(t.Context(), apart, clashing))

	rebased, conflicts, err := r.repo.Rebase(t.Context(), change, apart)
	check(t, err)
	equal(t, "conflicts", conflicts, nil)
	equal(t, "base", rebased.Base, apart)
	equal(t, "tree", r.filesOf(rebased.Tree), files{"b": "bot\n2\n3\n4\nperson\n"})
	_, conflicts, err = r.repo.Rebase(t.Context(), change, clashing)
	check(t, err)
	equal(t, "conflicts", conflicts, []string{"b"})
}

func TestBringingAPullRequestUpToDate(t *testing.T) {
	t.Parallel()
	u, _ := newUpstream(t, files{"a": "1\n", "b": "1\n"})
	u.sh("git checkout -qb pr")
	head := u.commit(files{"a": "pr\n", "b": "pr\n"})
	u.sh("git checkout -q main")
	base := u.commit(files{"a": "main\n", "b": "main\n", ".github/ci": "new\n"})
	repo := open(t, Options{URL: u.dir}, head, base)
	merge, err := repo.Merge(t.Context(), head, base)
	check(t, err)
	equal(t, "conflicts", merge.Conflicts, []string{"a", "b"})

	tree, ws := checkOut(t, repo, head)
	check(t, tree.Apply(t.Context(), ws, merge.Tree))
	resolve := func(script string) Change {
		sh(t, ws.Root(), script)
		change, _, err := tree.Export(t.Context(), ws, merge.Tree)
		check(t, err)
		return change
	}
	equal(t, "half done", must(repo.Unresolved(merge, resolve("echo both >a").Tree)), []string{"b"})
	change := resolve("echo '<<<<<<< an example' >b")
	equal(t, "done", must(repo.Unresolved(merge, change.Tree)), nil)
	equal(t, "what is judged", summary(change), []string{"modified a", "modified b"})
	check(t, repo.Push(t.Context(), botCommit(repo, change.Tree, "Merge", head, base), "pr", head))
	equal(t, "merged", u.sh("git merge-base main pr; git show pr:.github/ci"), base+"\nnew")
}
