package pull

import (
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

func TestARewriteKeepsWhatTheOwnerOfAPersonalTokenAdded(t *testing.T) {
	for login, want := range map[string]string{"resolver[bot]": "New.", "maintainer": "New.\n\nAdded."} {
		opened, self := time.Unix(1, 0), github.Actor{Login: login}
		post := github.Post{Body: "Old.\n\nAdded.", CreatedAt: opened, EditedAt: opened.Add(time.Hour)}
		post.Revisions = []github.Revision{{Body: "Old.", At: opened, Editor: self}, {Body: post.Body, At: post.EditedAt, Editor: self}}
		if got := report.Rewrite(post.Body, "New.", versions(post, github.Identity{Login: login})); got != want {
			t.Errorf("%s: %q", login, got)
		}
	}
}
