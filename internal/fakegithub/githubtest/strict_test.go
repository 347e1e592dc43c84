//go:build integration

package githubtest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

// witness is a test that notes its failures instead of having them.
type witness struct {
	testing.TB
	failures chan string
}

func (w witness) Errorf(format string, args ...any) { w.failures <- fmt.Sprintf(format, args...) }

func send(t *testing.T, server *fakegithub.Server, request, body string) {
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequest(method, server.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	r.Header.Set("Authorization", "Bearer "+server.UserToken("acme"))
	r.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		t.Fatal(err)
	}
}

const (
	issues     = "/api/v3/repos/acme/widgets/issues"
	graphQL    = "POST /api/graphql"
	issueQuery = `{"query": "{ repository(owner: \"acme\", name: \"widgets\") { issue(number: 1) { number state title author { __typename } } } }"}`
)

func TestABadRequestFailsTheTest(t *testing.T) {
	t.Parallel()
	w := witness{t, make(chan string, 10)}
	server := New(w)
	server.NewRepo("acme/widgets", nil).OpenIssue("bob", "Title", "")
	for _, c := range []struct{ request, body, want string }{
		{"GET " + issues + "/1", "", ""},
		{graphQL, issueQuery, ""},
		{"GET /api/v3/repos/acme/widgets/nothing", "", "does not serve"},
		{"GET " + issues + "?state=shut", "", `parameter "state"`},
		{"GET " + issues + "?perpage=5", "", `"perpage" is not described`},
		{"POST " + issues + "/1/comments", `{}`, `"body" is missing`},
		{"POST " + issues + "/1/comments", `{"body": 5}`, "must be a string"},
		{"PATCH " + issues + "/1", `{"titel": "x"}`, `"titel" is not described`},
		{graphQL, `{"query": "{ viewer { shoeSize } }"}`, `Cannot query field "shoeSize"`},
		{graphQL, `{"query": "query($unused: Int) { viewer { login } }"}`, "never used"},
		{graphQL, `{"query": "query($id: ID!) { node(id: $id) { id } }", "variables": {"id": true}}`, "cannot use bool"},
	} {
		send(t, server, c.request, c.body)
		got := ""
		if len(w.failures) > 0 {
			got = <-w.failures
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s %s: reported %q, want %q", c.request, c.body, got, c.want)
		}
	}
}

func TestABadResponseIsAViolation(t *testing.T) {
	t.Parallel()
	server := New(t)
	server.NewRepo("acme/widgets", nil).OpenIssue("bob", "Title", "")
	exchanges := make(chan fakegithub.Exchange, 1)
	server.Observe(func(e fakegithub.Exchange) { exchanges <- e })
	for _, c := range []struct{ request, body, good, bad, want string }{
		{"GET " + issues + "/1", "", `"number":1`, `"number":"1"`, "at /number"},
		{"GET " + issues + "/1", "", `"locked":false,`, ``, `"locked" is missing`},
		{graphQL, issueQuery, `"number":1`, `"number":"1"`, "not a Int!"},
		{graphQL, issueQuery, `"Title"`, `null`, "not a String!"},
		{graphQL, issueQuery, `"OPEN"`, `"open"`, "not a IssueState!"},
		{graphQL, issueQuery, `"User"`, `"Label"`, "not a Actor"},
	} {
		send(t, server, c.request, c.body)
		e := <-exchanges
		e.ResponseBody = bytes.Replace(e.ResponseBody, []byte(c.good), []byte(c.bad), 1)
		if err := validate(e); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: got %v, want %q", c.request, c.bad, err, c.want)
		}
	}
}

func TestTheRealGHReadsAPull(t *testing.T) {
	t.Parallel()
	server := New(t)
	repo := server.AddRepo(fakegithub.RepoSpec{Name: "acme/widgets", Private: true, Files: fakegithub.Files{"a.txt": "old\n"}})
	repo.OpenIssue("bob", "Broken", "")
	repo.Grant(fakegithub.Write, "alice")
	head := repo.Commit("fixer[bot]", "fix", "Fix it", fakegithub.Files{"a.txt": "new\n"})
	pull := repo.OpenPull(fakegithub.PullSpec{Author: "fixer[bot]", Head: "fix", Title: "Fix", Body: "Closes #1", Draft: true})
	pull.Comment("alice", "Thanks")
	pull.Review("carol", fakegithub.Approve, "Good")
	send(t, server, "POST /api/v3/repos/acme/widgets/pulls/2/requested_reviewers", `{"reviewers": ["alice"]}`)

	got := fmt.Sprint(ViewPull(t, server, repo, 2))
	want := fmt.Sprintf("{2 Fix Closes #1 OPEN %s true fix %s main {app/fixer} [{a.txt}] [{Thanks}] [{APPROVED Good}] [{%[2]s Fix it}] [{alice}] [{1}]}", pull.URL, head)
	if got != want {
		t.Errorf("gh shows\n%s, want\n%s", got, want)
	}
	if diff := GH(t, server, repo.ActionsToken(), "pr", "diff", "2", "--repo", repo.FullName); !bytes.Contains(diff, []byte("-old\n+new\n")) {
		t.Errorf("gh pr diff printed %s", diff)
	}
}
