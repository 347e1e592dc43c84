package github_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakegithub/githubtest"
	"github.com/issueresolver/issue-resolver/resolver/github"
)

func TestPollingIsConditionalAndGetsPastAFloodOfComments(t *testing.T) {
	t.Parallel()
	server := githubtest.New(t)
	repo := server.NewRepo("acme/calc", fakegithub.Files{"a": "a"})
	issue := repo.OpenIssue("reporter", "Bug", "")
	host, err := github.New(github.Options{Token: repo.ActionsToken(), Endpoints: github.Endpoints{API: server.APIURL}})
	if err != nil {
		t.Fatal(err)
	}
	client, poll := host.Client(github.Access{Owner: "acme", Name: "calc"}), github.Poll{Since: server.Now()}
	for range 130 {
		server.Advance(time.Second)
		issue.Comment("reporter", "Me too")
	}
	seen := map[int64]bool{}
	for range 3 {
		var comments []github.Comment
		comments, poll, err = client.PollComments(t.Context(), issue.Number, poll)
		if err != nil {
			t.Fatal(err)
		}
		for _, comment := range comments {
			seen[comment.ID] = true
		}
	}
	if requests := server.Requests(); len(seen) != 130 || requests[len(requests)-1].Status != http.StatusNotModified {
		t.Errorf("%d comments came of %v", len(seen), requests)
	}
}
