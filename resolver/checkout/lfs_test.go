package checkout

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
)

const lfsAttributes = "*.bin filter=lfs diff=lfs merge=lfs -text\n"

func oidOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func pointerTo(content string) string {
	return fmt.Sprintf("%soid sha256:%s\nsize %d\n", lfsVersionLine, oidOf(content), len(content))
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
		Objects   []pointer
	}
	equal(s.t, "batch request", json.NewDecoder(r.Body).Decode(&request), nil)
	var objects []map[string]any
	for _, p := range request.Objects {
		object := map[string]any{"oid": p.OID, "size": p.Size}
		if _, has := s.objects[p.OID]; has == (request.Operation == lfsDownload) {
			object["actions"] = map[string]lfsAction{request.Operation: {s.url + "/" + p.OID, map[string]string{"X-Signed": "yes"}}}
		} else if !has {
			object["error"] = map[string]any{"code": 404, "message": "Object does not exist on the server"}
		}
		objects = append(objects, object)
	}
	w.Header().Set("Content-Type", lfsMediaType)
	equal(s.t, "batch answer", json.NewEncoder(w).Encode(map[string]any{"objects": objects}), nil)
}

func (s *lfsStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	equal(s.t, "credentials", []string{r.Header.Get("Authorization"), r.Header.Get("X-Signed")}, []string{"", "yes"})
	switch body, oid := must(io.ReadAll(r.Body)), r.URL.Path[1:]; {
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
	u, base := newUpstream(t, files{
		".gitattributes": lfsAttributes, ".lfsconfig": "[lfs]\nurl = " + store.url + "/planted\n",
		"kept.bin": pointerTo("kept"), "edit.bin": pointerTo("old"), "lost.bin": pointerTo("lost"),
	})
	options := Options{URL: server + u.dir, Token: fixedToken(testToken)}
	r := run{upstream: u, base: base, repo: open(t, options, base)}
	r.tree, _ = checkOut(t, r.repo, base)
	equal(t, "missing", r.tree.Missing, []Omission{{"lost.bin", "its LFS content could not be fetched: the server refused: LFS: Object does not exist on the server"}})
	r.ws = r.layer()
	equal(t, "the agent's view", r.agent("touch *.bin; git status --short; cat kept.bin edit.bin"), "keptold")

	r.agent("printf edited >edit.bin; printf new >new.bin; printf hunter2 >secret.bin; printf %2000s >huge.bin; : >empty.bin; rm -rf .git")
	change, _ := r.export()
	change, held, err := r.repo.Screen(t.Context(), change, Rules{MaxSize: 1000, Secret: func(data []byte) bool { return bytes.Contains(data, []byte("hunter2")) }})
	check(t, err)
	equal(t, "held", held, []Omission{{"huge.bin", ReasonTooLarge}, {"secret.bin", ReasonSecret}})
	equal(t, "files", summary(change), []string{"modified edit.bin", "added empty.bin", "added new.bin"})
	equal(t, "pointer", r.filesOf(change.Tree)["new.bin"], pointerTo("new"))

	resumed := open(t, options)
	change = must(resumed.Restore(t.Context(), must(r.repo.Save(change))))
	tree, proof := checkOut(t, resumed, base)
	check(t, tree.Apply(t.Context(), proof, change.Tree))
	equal(t, "applied", sh(t, proof.Root(), "cat edit.bin new.bin kept.bin"), "editednewkept")
	check(t, resumed.Push(t.Context(), botCommit(resumed, change.Tree, "Fix", base), "fix", ""))
	equal(t, "on the server", store.contents(), []string{"edited", "kept", "new", "old", "wrong"})
	assertNoToken(t, resumed.Dir(), tree.dir)

	corrupt := u.commit(files{"corrupt.bin": pointerTo("sound")})
	must(resumed.Fetch(t.Context(), corrupt))
	tree, _ = checkOut(t, resumed, corrupt)
	equal(t, "a corrupt object", readFiles(t, os.DirFS(tree.dir))["corrupt.bin"], pointerTo("sound"))
}
