package git_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/gittest"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

const lfsAttributes = "*.bin filter=lfs diff=lfs merge=lfs -text\n"

func oidOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func pointerTo(content string) string {
	return fmt.Sprintf("%soid sha256:%s\nsize %d\n", git.LFSVersionLine, oidOf(content), len(content))
}

// lfsStore keeps objects on a server of its own, as GitHub does, which must never see the token.
type lfsStore struct {
	t   *testing.T
	url string

	mu      sync.Mutex
	objects map[string]string
	failed  bool
}

func serveLFS(t *testing.T, contents ...string) (gitURL string, store *lfsStore) {
	store = &lfsStore{t: t, objects: map[string]string{}}
	for _, content := range contents {
		store.objects[oidOf(content)] = content
	}
	storage := httptest.NewServer(store)
	t.Cleanup(storage.Close)
	store.url = storage.URL
	return serve(t, func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		if strings.HasSuffix(r.URL.Path, ".git/info/lfs/objects/batch") {
			store.batch(w, r)
		} else {
			backend.ServeHTTP(w, r)
		}
	}), store
}

func (s *lfsStore) batch(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var request struct {
		Operation string
		Objects   []git.Pointer
	}
	gittest.Equal(s.t, "batch request", json.NewDecoder(r.Body).Decode(&request), nil)
	var objects []map[string]any
	for _, p := range request.Objects {
		object := map[string]any{"oid": p.OID, "size": p.Size}
		if _, has := s.objects[p.OID]; has == (request.Operation == "download") {
			object["actions"] = map[string]git.LFSAction{request.Operation: {s.url + "/" + p.OID, map[string]string{"X-Signed": "yes"}}}
		} else if !has {
			object["error"] = map[string]any{"code": 404, "message": "Object does not exist on the server"}
		}
		objects = append(objects, object)
	}
	w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
	gittest.Equal(s.t, "batch answer", json.NewEncoder(w).Encode(map[string]any{"objects": objects}), nil)
}

func (s *lfsStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	gittest.Equal(s.t, "credentials", []string{r.Header.Get("Authorization"), r.Header.Get("X-Signed")}, []string{"", "yes"})
	switch body, oid := gittest.Must(io.ReadAll(r.Body)), r.URL.Path[1:]; {
	case r.Method == http.MethodGet:
		fmt.Fprint(w, s.objects[oid])
	case !s.failed:
		s.failed = true
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		s.objects[oid] = string(body)
	}
}

func (s *lfsStore) contents() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Values(s.objects))
}

func TestLFSFilesStayPointersWithTheirObjects(t *testing.T) {
	t.Parallel()
	server, store := serveLFS(t, "kept", "old")
	store.objects[oidOf("sound")] = "wrong"
	u, base := gittest.NewUpstream(t, gittest.Files{
		".gitattributes": lfsAttributes, ".lfsconfig": "[lfs]\nurl = " + store.url + "/planted\n",
		"kept.bin": pointerTo("kept"), "edit.bin": pointerTo("old"), "lost.bin": pointerTo("lost"),
	})
	options := git.Options{URL: server + u.Dir, Token: fixedToken(testToken)}
	r := gittest.Run{Upstream: u, Base: base, Repo: gittest.Open(t, options, base)}
	r.Tree, r.Workspace = gittest.CheckOut(t, r.Repo, base)
	gittest.Equal(t, "missing", r.Tree.Missing, []screen.Omission{{Path: "lost.bin", Reason: "its LFS content could not be fetched: the server refused: LFS: Object does not exist on the server"}})
	r.Workspace = r.Layer()
	gittest.Equal(t, "the agent's view", r.Agent("touch *.bin; git status --short; cat kept.bin edit.bin"), "keptold")

	r.Agent("printf edited >edit.bin; printf new >new.bin; printf hunter2 >secret.bin; printf %2000s >huge.bin; : >empty.bin; rm -rf .git")
	change, _ := r.Export()
	change, held, err := screen.Apply(t.Context(), r.Repo, change, screen.Rules{MaxSize: 1000, Secret: func(data []byte) bool { return bytes.Contains(data, []byte("hunter2")) }})
	gittest.Check(t, err)
	gittest.Equal(t, "held", held, []screen.Omission{{Path: "huge.bin", Reason: screen.ReasonTooLarge}, {Path: "secret.bin", Reason: screen.ReasonSecret}})
	gittest.Equal(t, "files", gittest.Summary(change), []string{"modified edit.bin", "added empty.bin", "added new.bin"})
	gittest.Equal(t, "pointer", r.FilesOf(change.Tree)["new.bin"], pointerTo("new"))

	resumed := gittest.Open(t, options)
	change = gittest.Must(resumed.Restore(t.Context(), gittest.ReadAll(r.Repo.Save(t.Context(), change))))
	tree, proof := gittest.CheckOut(t, resumed, base)
	gittest.Check(t, tree.Apply(t.Context(), proof, change.Tree))
	gittest.Equal(t, "applied", gittest.Sh(t, proof.Root(), "cat edit.bin new.bin kept.bin"), "editednewkept")
	gittest.Check(t, resumed.Push(t.Context(), gittest.BotCommit(resumed, change.Tree, "Fix", base), "fix", ""))
	gittest.Equal(t, "on the server", store.contents(), []string{"edited", "kept", "new", "old", "wrong"})
	assertNoToken(t, resumed.Dir(), proof.Root())

	corrupt := u.Commit(gittest.Files{"corrupt.bin": pointerTo("sound")})
	gittest.Must(resumed.Fetch(t.Context(), corrupt))
	_, ws := gittest.CheckOut(t, resumed, corrupt)
	gittest.Equal(t, "a corrupt object", gittest.ReadFiles(t, os.DirFS(ws.Root()))["corrupt.bin"], pointerTo("sound"))
}
