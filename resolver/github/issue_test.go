package github

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
)

func bodies(comments []Comment) (all []string) {
	for _, comment := range comments {
		all = append(all, comment.Body)
	}
	return all
}

func TestIssueIsReadWhole(t *testing.T) {
	w := newWorld(t)
	opened := w.repo.OpenIssue("gone", "Crash", "")
	w.DeleteUser("gone")
	want := []string{"From CI"}
	first := opened.Comment("ci[bot]", want[0])
	for i := range 204 {
		want = append(want, opened.Comment("bob", fmt.Sprint(i)).Body)
	}
	var issue Issue
	equal(t, w.calls(func() { issue = must(w.client.Issue(t.Context(), opened.Number)) }), 3)
	equal(t, bodies(issue.Comments), want)
	equal(t, []any{issue.Author, issue.Comments[0].Author, issue.Comments[0].ID},
		[]any{Actor{Login: "ghost"}, Actor{"ci[bot]", true}, first.ID})
	equal(t, must(w.client.Issue(t.Context(), w.pull().Number)).IsPullRequest, true)
	if _, err := w.client.Issue(t.Context(), 99); !errors.Is(err, ErrNotFound) {
		t.Errorf("a missing issue gave %v", err)
	}
}

func TestTextIsTakenAsApproved(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	opened := w.repo.OpenIssue("eve", "First title", "First text")
	early := opened.Comment("eve", "Early")
	w.Advance(time.Minute)
	opened.Edit("eve", "Approved text")
	opened.Rename("eve", "Approved title")
	w.Advance(time.Minute)
	at := w.Now()
	w.Advance(time.Minute)
	opened.Edit("eve", "Swapped text")
	opened.Rename("eve", "Swapped title")
	opened.Rename("eve", "Swapped again")
	early.Edit("eve", "Swapped comment")
	opened.Comment("eve", "Late")
	opened.Comment("alice", "Also this")
	must(w.client.PutComment(ctx, opened.Number, marker, marker))

	issue, leftOut, err := w.client.Approved(ctx, must(w.client.Issue(ctx, opened.Number)), at)
	check(err)
	equal(t, append(bodies(issue.Comments), issue.Title, issue.Body), []string{"Early", "Also this", marker, "Approved title", "Approved text"})
	equal(t, leftOut, []string{
		"a later change of the title by eve", "a later edit by eve to the description",
		"a later edit by eve to a comment by eve", "a later comment by eve (no write access)",
	})
}

func TestUnknownTextIsLeftOut(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	swapped := Revision{At: at(5), Body: "swapped"}
	for name, c := range map[string]struct {
		revisions []Revision
		want      string
	}{
		"edited in the second of the approval": {[]Revision{{At: at(1), Body: "approved"}, swapped}, "approved"},
		"approved version deleted":             {[]Revision{{At: at(1), Body: "older"}, {At: at(2), Deleted: true}, swapped}, ""},
		"pushed out of the history":            {[]Revision{{At: at(5), Body: "swapped first"}, swapped}, ""},
		"history of differences":               {[]Revision{{At: at(1), Body: "+approved"}, {At: at(5), Body: "+swapped"}}, ""},
		"no history":                           {nil, ""},
	} {
		post, note := Post{Body: "swapped", CreatedAt: at(1), EditedAt: at(5), Revisions: c.revisions}.AsOf(at(5), "it")
		if post.Body != c.want || note == "" || strings.Contains(note, "gone") != (c.want == "") {
			t.Errorf("%s: %q, %q", name, post.Body, note)
		}
	}
}

func TestLinkedIssues(t *testing.T) {
	w := newWorld(t)
	for i := range 5 {
		w.repo.OpenIssue("bob", fmt.Sprint("Issue ", i+1), "Text")
	}
	opened := w.repo.OpenIssue("bob", "Bug", "Like #2 and #404, not other/repo#1, `#3` <!-- #4 --> #6, nor the future #7. "+
		"[fix #1]("+w.URL+"/other/repo/pull/1), <a href=\""+w.URL+"/other/repo/pull/3\">#3</a>, [above](#4)")
	opened.Comment("bob", "See "+w.repo.URL+"/issues/5.")
	at := w.Now()
	w.Advance(time.Minute)
	w.repo.OpenIssue("eve", "Planted", "")
	w.repo.Issue(2).Edit("eve", "Swapped")

	issue := must(w.client.Issue(t.Context(), opened.Number))
	var got []string
	var linked Linked
	equal(t, w.calls(func() { linked = w.client.Linked(t.Context(), issue, at) }), 2)
	for _, other := range linked.Issues {
		got = append(got, other.Title+": "+other.Body)
	}
	equal(t, got, []string{"Issue 2: Text", "Issue 5: Text"})
	equal(t, linked.Unread, []Unread{{"other/repo#1", outOfReach}, {w.URL + "/other/repo/pull/1", outOfReach}, {w.URL + "/other/repo/pull/3", outOfReach}})
}

func picture(width int) []byte {
	var out bytes.Buffer
	check(png.Encode(&out, image.NewGray(image.Rect(0, 0, width, 1))))
	return out.Bytes()
}

func TestImages(t *testing.T) {
	w := newWorld(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	defer elsewhere.Close()
	w.Inject(fakegithub.Fault{On: "/moved.png", Status: http.StatusFound, Header: http.Header{"Location": {elsewhere.URL}}})
	good := w.repo.Attach("lying.jpg", picture(2))
	text := `<img width="9" src="` + good + `"> <!-- ![](` + w.repo.Attach("hidden.png", picture(3)) + `) -->` + "\n\n"
	skips := [][2]string{
		{w.repo.Attach("page.png", []byte("<html>")), "not a PNG"},
		{w.repo.Attach("lost.png", nil), "404"},
		{w.repo.Attach("wide.png", picture(8001)), "8000 pixels"},
		{w.repo.Attach("huge.png", append(picture(1), make([]byte, llm.MaxImageBytes)...)), "larger than"},
		{elsewhere.URL + "/a.png", "not hosted by GitHub"},
		{w.URL + "/moved.png", "not hosted by GitHub"},
		{w.APIURL + "/repos/acme/app/contents/a.txt", "status 40"},
	}
	for _, skip := range skips {
		text += "![](" + skip[0] + ")\n"
	}
	linked := w.client.Linked(t.Context(), must(w.client.Issue(t.Context(), w.repo.OpenIssue("bob", "Look", text).Number)), w.Now())
	skipped := linked.Unread
	equal(t, linked.Images, []Image{{URL: good, MediaType: "image/png", Data: picture(2)}})
	if len(skipped) != len(skips) {
		t.Fatalf("skipped %q", skipped)
	}
	for i, note := range skipped {
		if !strings.Contains(note.Why, skips[i][1]) || strings.Contains(note.Why, "jwt") {
			t.Errorf("%q should say %q", note, skips[i][1])
		}
	}
}

func TestAttachmentHosts(t *testing.T) {
	for address, want := range map[string]bool{
		"https://github.com/user-attachments/assets/1":                  true,
		"https://private-user-images.githubusercontent.com/1/a.png?j=1": true,
		"http://github.com/a.png":                                       false,
		"https://github.com.example.com/a.png":                          false,
		"https://github.com@example.com/a.png":                          false,
		"https://camo.githubusercontent.com/a":                          false,
	} {
		if got := (Endpoints{Server: publicServer}).servesAttachments(must(url.Parse(address))); got != want {
			t.Errorf("%s: %v", address, got)
		}
	}
}
