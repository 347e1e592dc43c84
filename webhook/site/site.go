// Package site shows the server's runs to whoever holds the operator's token,
// as pages and as JSON.
package site

import (
	_ "embed" // for the layout
	"html/template"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

// MinToken is the length of the shortest token.
const MinToken = 16

var (
	//go:embed pages.html
	pagesSource string
	//go:embed overview.html
	overviewSource string
	//go:embed site.css
	style string
	//go:embed live.js
	script string
)

func layout() report.Layout {
	return report.Layout{Templates: pagesSource + overviewSource, Style: style, Script: script}
}

var pages = sync.OnceValue(func() *template.Template { return layout().Parse() })

// Options describe a site.
type Options struct {
	Store *store.Store
	// Token opens the site. Without one it is closed.
	Token string
	// PublicURL is the site's address, if it is known, and GitHub that of GitHub's pages.
	PublicURL, GitHub string
	// KeepLogs is how long a run is kept after its end.
	KeepLogs time.Duration
	Logger   *slog.Logger
}

type site struct{ Options }

// handler leaves the answer to a failure of the database to its caller.
type handler func(http.ResponseWriter, *http.Request) error

// New returns the handler for all of the site's paths.
func New(options Options) http.Handler {
	if options.Token == "" {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "The site is closed. Its operator can open it with RESOLVER_SITE_TOKEN.", http.StatusNotFound)
		})
	}
	s := &site{options}
	mux := http.NewServeMux()
	mux.Handle("POST /login", s.serve(s.logIn))
	mux.Handle("POST /logout", s.serve(s.logOut))
	for pattern, handle := range map[string]handler{
		"/":                           noSuchPage,
		"GET /login":                  signedIn,
		"GET /{$}":                    s.listPage,
		"GET /overview":               s.overviewPage,
		"GET /runs/{id}":              s.ofRun(s.runPage),
		"GET /runs/{id}/events.jsonl": s.ofRun(s.logFile),
		"GET /runs/{id}/change.patch": s.ofRun(s.patchFile),
		"POST /runs/{id}/cancel":      s.ofRun(s.cancel),
		"GET /api/runs":               s.listJSON,
		"GET /api/runs/{id}":          s.ofRun(s.runJSON),
		"POST /api/runs/{id}/cancel":  s.ofRun(s.cancel),
	} {
		mux.Handle(pattern, s.serve(s.guard(handle)))
	}
	return withHeaders(http.NewCrossOriginProtection().Handler(mux))
}

func withHeaders(next http.Handler) http.Handler {
	policy := layout().Policy() + "; frame-ancestors 'none'"
	next = http.TimeoutHandler(next, 30*time.Second, "The database does not answer.")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// serve keeps the cause of a failure for the server's log.
func (s *site) serve(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil && r.Context().Err() == nil {
			s.Logger.Error("page failed", "route", r.Pattern, "error", err)
			const advice = "The server cannot use its database just now. Try again in a moment."
			_ = refuse(w, r, http.StatusServiceUnavailable, advice) // only a reader who has left makes this fail
		}
	}
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }

func noSuchPage(w http.ResponseWriter, r *http.Request) error {
	return refuse(w, r, http.StatusNotFound, "There is no such page.")
}

// message is a page that says one thing, and leads on to a run's page or else to the list.
type message struct{ Title, Text, Run string }

// refuse answers a program with text, and a person with a page.
func refuse(w http.ResponseWriter, r *http.Request, status int, why string) error {
	if isAPI(r) {
		http.Error(w, why, status)
		return nil
	}
	return render(w, status, "message", message{Title: http.StatusText(status), Text: why})
}

func render(w http.ResponseWriter, status int, name string, data any) error {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	return pages().ExecuteTemplate(w, name, data)
}
