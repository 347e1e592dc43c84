//go:build integration

package action

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type release struct {
	Tag        string     `json:"tag_name"`
	Target     string     `json:"target_commitish"`
	Draft      bool       `json:"draft"`
	Prerelease bool       `json:"prerelease"`
	Published  *time.Time `json:"published_at"`
	URL        string     `json:"url"`
	UploadURL  string     `json:"upload_url"`
}

// gh talks plain HTTP to this host, and here through a socket of the test's own.
const host, releases = "github.localhost", "/repos/acme/bot/releases"

func commit(digit string) string { return strings.Repeat(digit, 40) }

func aged(tag string, days int) release {
	published := time.Now().UTC().Truncate(time.Second).AddDate(0, 0, -days)
	return release{Tag: tag, Prerelease: tag != "v1.0.0", Published: &published, URL: "http://api." + host + releases + "/" + tag}
}

func build(digit string, days int) release { return aged("build-"+commit(digit), days) }

// publish runs the script for the commit f, with the real gh, and returns what that wrote to GitHub.
func publish(t *testing.T, existing []release, before string) (writes []string, log string, succeeded bool) {
	var mutex sync.Mutex
	routes := http.NewServeMux()
	route := func(pattern string, answer func(*http.Request) (write string, body any)) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			mutex.Lock()
			defer mutex.Unlock()
			write, body := answer(r)
			_, _ = io.Copy(io.Discard, r.Body) // gh repeats an upload that is answered before it is read
			if write != "" {
				writes = append(writes, strings.NewReplacer(commit("1"), "1", commit("2"), "2", commit("f"), "f").Replace(write))
			}
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	sent := func(r *http.Request) (body release) {
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			t.Error(err)
		}
		return body
	}
	route("GET "+releases, func(*http.Request) (string, any) { return "", append([]release{}, existing...) })
	for _, one := range existing {
		if !one.Draft {
			route("GET "+releases+"/tags/"+one.Tag, func(*http.Request) (string, any) { return "", one })
		}
	}
	route("POST /graphql", func(*http.Request) (string, any) { // gh asks whether the tag has a draft
		return "", json.RawMessage(`{"data": {"repository": {"release": null}}}`)
	})
	route("POST "+releases, func(r *http.Request) (string, any) {
		made := sent(r)
		made.URL = aged(made.Tag, 0).URL
		made.UploadURL = made.URL + "/assets{?name,label}"
		return fmt.Sprintf("create %s at %s, draft %t, prerelease %t", made.Tag, made.Target, made.Draft, made.Prerelease), made
	})
	route("POST "+releases+"/{tag}/assets", func(r *http.Request) (string, any) { return "upload " + r.URL.Query().Get("name"), struct{}{} })
	route("PATCH "+releases+"/{tag}", func(r *http.Request) (string, any) { return fmt.Sprint("draft ", sent(r).Draft), struct{}{} })
	route("DELETE "+releases+"/{tag}", func(r *http.Request) (string, any) { return "delete " + r.PathValue("tag"), nil })
	route("DELETE /repos/acme/bot/git/refs/{ref...}", func(r *http.Request) (string, any) { return "delete " + r.PathValue("ref"), nil })

	dir := t.TempDir()
	listener, err := net.Listen("unix", dir+"/socket")
	if err != nil {
		t.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: routes}}
	server.Start()
	log, succeeded = sh(t, dir, `gh config set http_unix_socket "$PWD/socket"
		mkdir dist; (cd dist; echo program >resolver_linux_amd64.tar.gz; sha256sum resolver_* >checksums.txt; touch config.yaml)
		`+before+`
		"$PROJECT/internal/action/publish.sh"`,
		"GITHUB_SHA="+commit("f"), "GH_HOST="+host, "GH_REPO=acme/bot", "GH_TOKEN=test", "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false")
	server.Close()
	if len(writes) > 2 && strings.HasPrefix(writes[1], "upload") {
		slices.Sort(writes[1:3]) // they are sent side by side
	}
	return writes, log, succeeded
}

func TestPublish(t *testing.T) {
	t.Parallel()
	created := []string{"create build-f at f, draft true, prerelease true", "upload checksums.txt", "upload resolver_linux_amd64.tar.gz", "draft false"}
	for name, test := range map[string]struct {
		existing []release
		want     []string
	}{
		"first":    {nil, created},
		"repeated": {[]release{build("f", 0)}, nil},
		"quiet":    {[]release{build("1", 400)}, created},
		"expired": {
			[]release{
				build("4", 89), build("3", 91), aged("v1.1.0-rc.1", 300), build("1", 400), build("2", 200), aged("v1.0.0", 500),
				{Tag: "build-" + commit("5"), Draft: true, Prerelease: true},
			},
			append(slices.Clone(created), "delete build-1", "delete tags/build-1", "delete build-2", "delete tags/build-2"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			writes, log, succeeded := publish(t, test.existing, "")
			if diff := cmp.Diff(test.want, writes); diff != "" || !succeeded {
				t.Errorf("%s\n%s", diff, log)
			}
		})
	}
}

func TestPublishRefusesDamage(t *testing.T) {
	t.Parallel()
	writes, log, succeeded := publish(t, []release{build("1", 400), build("2", 200)}, "echo >>dist/resolver_linux_amd64.tar.gz")
	if succeeded || writes != nil || !strings.Contains(log, "FAILED") {
		t.Errorf("%v\n%s", writes, log)
	}
}
