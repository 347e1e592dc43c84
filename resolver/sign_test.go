package resolver_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

func TestASignedCommitHasTheTestedTree(t *testing.T) {
	t.Parallel()
	for name, arrange := range map[string]func(*story.Story){
		"by a rule":    func(s *story.Story) { s.Repo.RequireSignatures() },
		"by a setting": func(s *story.Story) { s.Set("sign", "true") },
		"by a rule that only the push reveals": func(s *story.Story) {
			s.Repo.RequireSignatures()
			s.GitHub.Inject(fakegithub.Fault{On: `/rules/branches/`, Status: 404})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := story.New(t, fakegithub.Files{".gitattributes": "*.png filter=lfs diff=lfs merge=lfs -text\n", "old": "old\n", "gone": "gone\n"})
			arrange(s)
			run := s.Run(s.Label(), fixAfter(story.Bash(`chmod +x check.sh; ln -s add.sh link; mv old 'né w'; rm gone; printf '\0\377\r' > blob; printf pixels > a.png`))...).Want(record.Opened)
			commit := s.Repo.Log(issueBranch)[0]
			if tested := report.Summarize(run.Log.Since(0)); !commit.Verified || commit.Tree != tested.Proof.Tree || len(tested.Change.Files) != 7 || !s.Repo.HasLFS("pixels") {
				t.Errorf("%+v is not %+v", commit, tested.Change.Files)
			}
		})
	}
}

func TestASignedMergeUploadsOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Repo.RequireSignatures()
	pull := conflictingPull(s)
	s.Run(command(pull, "/resolver"), multiply, story.Finish("Merged.")).Want(record.Updated)
	uploads := requestsTo(s, "/git/blobs")
	for _, request := range s.GitHub.Requests() {
		if strings.HasSuffix(request.Path, "/git/trees") {
			uploads += strings.Count(request.Body, `"content"`)
		}
	}
	if merge := wantMerge(t, s, pull); !merge.Verified || uploads != 1 {
		t.Errorf("%+v, after %d uploads", merge, uploads)
	}
}

func TestWorkThatCannotBeSignedIsKeptAndSaysSo(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	s.Connect(github.Options{Token: s.GitHub.UserToken(story.Maintainer)})
	s.Set("sign", "true")
	story.Holds(t, s.Run(s.Label(), story.Fix()...).Want(record.Opened).Summary(s.Issue), "could not be signed", "App's or the Actions token")
}
