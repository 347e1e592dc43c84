package fakegithub

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func started(t testing.TB) *Server {
	s := must(Start())
	t.Cleanup(func() { check(s.Close()) })
	return s
}

// Lines are unique, so a line's place in the new file says where follow must put it.
func TestFollowAgreesWithTheFilesThatGitCompared(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	before, after := Files{}, Files{}
	for file := range 200 {
		name := fmt.Sprint("file ", file)
		before[name], after[name] = "", ""
		for line := range 1 + random.IntN(60) {
			before[name] += fmt.Sprintln("old", line)
			if random.IntN(12) == 0 {
				after[name] += fmt.Sprintln("new", line)
			}
			if random.IntN(12) != 0 {
				after[name] += fmt.Sprintln("old", line)
			}
		}
	}
	r := started(t).NewRepo("acme/widgets", before)
	diffs := r.diff(r.SHA("main"), r.Commit("bob", "topic", "Edit", after))
	if len(diffs) < 150 {
		t.Fatalf("only %d files differ", len(diffs))
	}
	for _, f := range diffs {
		lines := slices.Collect(strings.Lines(after[f.path]))
		for i, text := range slices.Collect(strings.Lines(before[f.path])) {
			if got, want := f.follow(i+1), slices.Index(lines, text)+1; got != want {
				t.Fatalf("line %d of %s went to %d, want %d:\n%s", i+1, f.path, got, want, joinLines(f.lines))
			}
		}
	}
}

func FuzzParseDiff(f *testing.F) {
	f.Add("a\nb\n", "a\n\ndiff --git a b\n@@ -1 +1 @@")
	f.Add("\x00", "")
	f.Add(strings.Repeat("x\n", 5000), strings.Repeat("x\n", 5000)+"\x00\x00\n")
	r := started(f).NewRepo("acme/widgets", Files{})
	f.Fuzz(func(t *testing.T, before, after string) {
		from, to := r.Commit("bob", "", "Before", Files{"f": before}), r.Commit("bob", "", "After", Files{"f": after})
		got := ""
		for _, file := range r.diff(from, to) {
			got += fmt.Sprintf("%d\t%d\t%s\n", file.additions, file.deletions, file.path)
		}
		if want := strings.ReplaceAll(r.git("diff-tree", "--numstat", from, to), "-", "0"); got != want {
			t.Errorf("counted %q, git counts %q", got, want)
		}
	})
}

func FuzzParsePush(f *testing.F) {
	command := zeroSHA + " " + zeroSHA + " refs/heads/main\x00 side-band-64k"
	f.Add(fmt.Appendf(nil, "%04x%s0000PACK", len(command)+4, command))
	f.Add([]byte("0000"))
	f.Fuzz(func(t *testing.T, body []byte) {
		updates, _, pack := parsePush(body)
		for _, u := range updates {
			if !bytes.Contains(body[:len(body)-len(pack)], []byte(u.old+" "+u.new+" "+u.ref)) {
				t.Errorf("%+v is not among the commands", u)
			}
		}
	})
}

func FuzzGraphQL(f *testing.F) {
	f.Add(`{ repository(owner: "acme", name: "widgets") { issue(number: 1) { comments(last: 2, before: "Y3Vyc29yOnYyOjA=") { nodes { body } } } } }`)
	f.Add(`{ ...a } fragment a on Query { ...a }`)
	f.Add(`{ repository(owner: "acme", name: "widgets") { ...a } } fragment a on Repository { issue(number: 1) { repository { ...a } } }`)
	f.Add(`mutation { resolveReviewThread(input: 5) { thread } }`)
	f.Add(`{ viewer { shoeSize }`)
	s := started(f)
	r := s.NewRepo("acme/widgets", nil)
	r.OpenIssue("bob", "Title", "").Comment("bob", "Hello")
	token := r.ActionsToken()
	f.Fuzz(func(t *testing.T, query string) {
		request := httptest.NewRequest(http.MethodPost, s.GraphQLURL, bytes.NewReader(must(json.Marshal(object{"query": query}))))
		request.Header.Set("Authorization", "Bearer "+token)
		out := httptest.NewRecorder()
		s.ServeHTTP(out, request)
		var answer struct{ Data, Errors any }
		if err := json.Unmarshal(out.Body.Bytes(), &answer); err != nil || out.Code != http.StatusOK || answer.Data == nil && answer.Errors == nil {
			t.Errorf("status %d: %s", out.Code, out.Body)
		}
	})
}
