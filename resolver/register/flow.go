package register

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/github"
)

const form = `<!doctype html>
<meta charset="utf-8">
<title>Register the App</title>
<form method="post" action="{{.Action}}">
<input type="hidden" name="manifest" value="{{.Manifest}}">
<button>Continue to GitHub</button>
</form>
<script>document.forms[0].submit()</script>
`

// Flow is one registration, served to a browser on this machine.
type Flow struct {
	app       App
	endpoints github.Endpoints
	listener  net.Listener
	// state is known only to the person at the terminal, so that no other page
	// in their browser can hand us an App of its own.
	state string
}

// New prepares a flow on a listener. The endpoints must be complete.
func New(app App, endpoints github.Endpoints, listener net.Listener) *Flow {
	return &Flow{app, endpoints, listener, rand.Text()}
}

// URL is the page for the person to open.
func (f *Flow) URL() string { return f.address("/?state=" + f.state) }

func (f *Flow) address(path string) string { return "http://" + f.listener.Addr().String() + path }

// Run serves the flow until GitHub has made the App, for the hour that it allows.
func (f *Flow) Run(ctx context.Context) (github.AppCredentials, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	made := make(chan github.AppCredentials, 1)
	pages := http.NewServeMux()
	pages.HandleFunc("GET /{$}", f.guarded(f.showForm))
	pages.HandleFunc("GET /created", f.guarded(func(w http.ResponseWriter, r *http.Request) {
		// Not the request's context: the code works once, even if the browser leaves.
		credentials, err := github.ConvertManifest(ctx, f.endpoints, r.FormValue("code"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		select {
		case made <- credentials:
			http.Redirect(w, r, InstallURL(credentials.AppInfo), http.StatusSeeOther)
		default:
			http.Error(w, "Another App was registered first. Delete this one on GitHub.", http.StatusConflict)
		}
	}))
	server := &http.Server{Handler: pages, ReadHeaderTimeout: 10 * time.Second}
	var serving sync.WaitGroup
	defer serving.Wait()
	serving.Go(func() { _ = server.Serve(f.listener) }) // it ends with Shutdown
	defer func() {
		grace, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(grace) // the last page is a courtesy
	}()
	select {
	case credentials := <-made:
		return credentials, nil
	case <-ctx.Done():
		return github.AppCredentials{}, fmt.Errorf("GitHub sent no App back: %w", ctx.Err())
	}
}

// InstallURL is the page on which an App is given repositories.
func InstallURL(app github.AppInfo) string { return app.URL + "/installations/new" }

func (f *Flow) guarded(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.FormValue("state")), []byte(f.state)) != 1 {
			http.Error(w, "Open the whole link that resolver app create printed.", http.StatusForbidden)
			return
		}
		next(w, r)
	}
}

func (f *Flow) showForm(w http.ResponseWriter, _ *http.Request) {
	manifest, err := f.app.manifest(f.address("/created"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	encoded, _ := json.Marshal(manifest) // strings and booleans only
	action := f.endpoints.Server + f.app.formPath() + "?state=" + f.state
	page := struct{ Action, Manifest string }{action, string(encoded)}
	_ = template.Must(template.New("").Parse(form)).Execute(w, page) // only a browser that left can fail it
}
