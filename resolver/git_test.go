package resolver_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

const issueBranch = "resolver/issue-1"

var fixedFile = fakegithub.Files{"add.sh": story.Fixed}

func wantFiles(t *testing.T, s *story.Story, branch string, more ...fakegithub.Files) {
	t.Helper()
	if diff := cmp.Diff(story.Files(more...), s.Repo.Files(branch)); diff != "" {
		t.Errorf("%s: %s", branch, diff)
	}
}

// fixAfter does something, and then fixes the bug.
func fixAfter(steps ...llmtest.Step) []llmtest.Step { return append(steps, story.Fix()...) }

func TestBranchesOfAnyLegalName(t *testing.T) {
	t.Parallel()
	const trunk, release = "tr#nk@(é)", "rel+1,2/größe"
	s := story.In(t, fakegithub.RepoSpec{Name: "acme/calc", DefaultBranch: trunk, Files: story.Files()})
	s.Repo.Commit(story.Maintainer, release, "Release", fakegithub.Files{"VERSION": "1"})
	s.Repo.Commit(story.Maintainer, trunk, "Fix releases", fakegithub.Files{".github/resolver.yml": "check: sh check.sh\nbase: " + release})
	story.Holds(t, s.Run(s.Label(), story.Fix()...).Want(record.Opened).Summary(s.Issue), "will not close this issue")
	if wantFiles(t, s, issueBranch, fixedFile, fakegithub.Files{"VERSION": "1"}); s.Repo.Pulls()[0].Base != release {
		t.Errorf("%+v", s.Repo.Pulls()[0])
	}
	story.Holds(t, s.Run(command(s.Repo.Pulls()[0], "/resolver is it done?"), story.Finish("Yes.")).Want(record.Answered).Seen(), "prints 0")
}

func TestThePushedTreeIsTheTestedTree(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{"old.txt": "moved\n", "gone.txt": "bye\n"})
	run := s.Run(s.Label(), fixAfter(story.Bash(
		`printf '\0\377\1' > blob.bin; chmod +x check.sh; ln -s add.sh link; mv old.txt new.txt; rm gone.txt; printf 'no end' > $'-odd "né"\n.txt'`,
	))...).Want(record.Opened)
	wantFiles(t, s, issueBranch, fixedFile, fakegithub.Files{"blob.bin": "\x00\xff\x01", "link": "add.sh", "new.txt": "moved\n", "-odd \"né\"\n.txt": "no end"})
	modes := map[string]string{}
	for _, entry := range s.Repo.Tree(issueBranch) {
		modes[entry.Path] = entry.Mode
	}
	if tested := report.Summarize(run.Log.Since(0)).Proof.Tree; modes["check.sh"] != "100755" || modes["link"] != "120000" || s.Repo.TreeSHA(issueBranch) != tested {
		t.Errorf("modes %v, tested %s", modes, tested)
	}
}

func TestOnlyTheEditedLinesDiffer(t *testing.T) {
	t.Parallel()
	before := fakegithub.Files{"crlf.txt": "a\r\nold\r\nc\r\n", "bom.txt": "\ufeffold\nb", "latin1.txt": "caf\xe9\nold\n"}
	s, after := story.New(t, before), fakegithub.Files{}
	var edits []llmtest.Step
	for path, content := range before {
		after[path] = strings.Replace(content, "old", "new", 1)
		edits = append(edits, llmtest.Call("edit", map[string]any{"path": path, "edits": []map[string]string{{"old": "old", "new": "new"}}}))
	}
	s.Run(s.Label(), llmtest.Together(edits...), story.Finish("Renamed.")).Want(record.Opened)
	wantFiles(t, s, issueBranch, after)
}

func TestLFSFilesStayPointersAndSubmodulesAreCheckedOut(t *testing.T) {
	t.Parallel()
	s := story.New(t, fakegithub.Files{".gitattributes": "*.png filter=lfs diff=lfs merge=lfs -text\n"})
	library := s.GitHub.NewRepo("acme/lib", fakegithub.Files{"lib.txt": "from the library"})
	secret := s.GitHub.AddRepo(fakegithub.RepoSpec{Name: "other/private", Private: true, Files: fakegithub.Files{"x": "x"}})
	s.Repo.Push(fakegithub.Change{
		Author: story.Maintainer, Message: "Add assets", LFS: fakegithub.Files{"logo.png": "old pixels"},
		Submodules: fakegithub.Files{"lib": library.SHA("main"), "private": secret.SHA("main")},
		Files:      fakegithub.Files{".gitmodules": "[submodule \"lib\"]\npath = lib\nurl = ../lib.git\n[submodule \"private\"]\npath = private\nurl = " + secret.CloneURL + "\n"},
	})
	run := s.Run(s.Label(), story.Bash("cat logo.png lib/lib.txt; printf 'new pixels' > logo.png"), story.Finish("New logo.")).Want(record.Opened)
	story.Holds(t, run.Seen(), "old pixels", "from the library")
	story.Holds(t, run.Summary(s.Issue), "`private` is missing from the checkout")
	if logo, _ := s.Repo.File(issueBranch, "logo.png"); logo != fakegithub.LFSPointer("new pixels") || !s.Repo.HasLFS("new pixels") {
		t.Errorf("logo.png is %q", logo)
	}
}

func TestWhatSetupAndTestsLeaveIsNotCommitted(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Set("setup", "mkdir deps && echo installed > deps/lib && touch deps/other")
	run := s.Run(s.Label(), fixAfter(story.Bash("cat deps/lib; echo patched >> deps/lib; mkdir __pycache__; touch __pycache__/a.pyc .coverage"))...).Want(record.Opened)
	story.Holds(t, run.Seen(), "installed\n")
	story.Holds(t, run.Summary(s.Issue), "Left out `deps/lib`: made by set-up")
	story.Lacks(t, run.Summary(s.Issue), "deps/other")
	wantFiles(t, s, issueBranch, fixedFile)
}

func TestTheAgentsFinalFilesAreTheChangeWhateverItDoesWithGit(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Run(s.Label(), story.Write("add.sh", story.Fixed), story.Bash(
		"set -e; g='git -c user.name=a -c user.email=a@example.com'; $g commit -qam fix; $g switch -qc other; echo x > stashed; $g stash -qu; echo kept > kept",
	), story.Finish("Done.")).Want(record.Opened)
	if wantFiles(t, s, issueBranch, fixedFile, fakegithub.Files{"kept": "kept\n"}); len(s.Repo.Log("main.."+issueBranch)) != 1 {
		t.Errorf("%+v", s.Repo.Log(issueBranch))
	}
}

func TestAPersonPushesDuringTheRun(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		theirs fakegithub.Files
		want   record.Kind
	}{
		"elsewhere":            {fakegithub.Files{"NOTES": "mine\n"}, record.Updated},
		"in the same lines":    {fakegithub.Files{"README": "theirs\n"}, record.Stopped},
		"and the two disagree": {fakegithub.Files{"check.sh": "test ! -e README\n"}, record.Stopped},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, ours := story.New(t), fakegithub.Files{"README": "ours\n"}
			s.Run(s.Label(), story.Fix()...).Want(record.Opened)
			var commit string
			s.GitHub.Before(`POST .*git-receive-pack`, func() { commit = s.Repo.Commit(story.Maintainer, issueBranch, "Mine", test.theirs) })
			run := s.Run(s.Say("/resolver document it"), story.Write("README", "ours\n"), story.Finish("Documented.")).Want(test.want)
			if !slices.ContainsFunc(s.Repo.Log(issueBranch), func(c fakegithub.Commit) bool { return c.SHA == commit }) {
				t.Fatal("their commit is gone")
			}
			if test.want == record.Updated {
				if wantFiles(t, s, issueBranch, fixedFile, test.theirs, ours); report.Summarize(run.Log.Since(0)).Proof.Tree != s.Repo.TreeSHA(issueBranch) {
					t.Error("the pushed tree was not proven")
				}
			} else if wantFiles(t, s, issueBranch, fixedFile, test.theirs); s.Repo.Files("resolver/pr-2")["README"] != "ours\n" {
				t.Errorf("the work was not saved: %v", slices.Collect(maps.Keys(s.Repo.Files("resolver/pr-2"))))
			}
		})
	}
}

func TestAFollowUpIsProvenFromTheMergeBase(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	mergeBase := s.Repo.SHA("main")
	s.Run(s.Label(), story.Fix()...).Want(record.Opened)
	s.Repo.Commit(story.Maintainer, "main", "Move on", fakegithub.Files{"later": "x"})
	run := s.Run(s.Say("/resolver"), story.Bash("git status --short; git log -1 --format=%s; echo a > README"), story.Finish("More.")).Want(record.Updated)
	story.Holds(t, run.Seen(), "\nFix: add subtracts")
	story.Lacks(t, run.Seen(), " M add.sh", "later")
	if wantFiles(t, s, issueBranch, fixedFile, fakegithub.Files{"README": "a\n"}); report.Summarize(run.Log.Since(0)).Proof.Before != mergeBase {
		t.Errorf("%+v", report.Summarize(run.Log.Since(0)).Proof)
	}
}

func TestABranchThatWasMergedStartsAfresh(t *testing.T) {
	t.Parallel()
	for name, merge := range map[string]func(*story.Story){
		"merged": func(s *story.Story) { s.Repo.Pulls()[0].Merge(story.Maintainer); s.Issue.Reopen(story.Maintainer) },
		"squashed": func(s *story.Story) {
			s.Repo.Commit(story.Maintainer, "main", "Squashed", fixedFile)
			s.Repo.Pulls()[0].Close(story.Maintainer)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := story.New(t)
			s.Run(s.Label(), story.Fix()...).Want(record.Opened)
			merge(s)
			s.Run(s.Say("/resolver is it fixed?"), story.Finish("Yes.")).Want(record.Answered)
			s.Run(s.Say("/resolver"), story.Write("README", "a\n"), story.Finish("More.")).Want(record.Opened)
			story.Lacks(t, s.Repo.Pulls()[1].Diff(), "add.sh")
		})
	}
}
