// Package site shows the server's runs to whoever holds the operator's token,
// as pages and as JSON.
package site

import (
	_ "embed" // for the templates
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

//go:embed pages.html
var pagesSource string

var pages = sync.OnceValue(func() *template.Template { return report.Pages(pagesSource) })

// Options describe a site.
type Options struct {
	Store *store.Store
	// Token opens the site. Without one it is closed.
	Token string
	// PublicURL is the site's address, if it is known, and GitHub that of GitHub's pages.
	PublicURL, GitHub string
	Logger            *slog.Logger
}

type site struct{ Options }

// New returns the handler for all of the site's paths.
func New(options Options) http.Handler {
	if options.Token == "" {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "The site is closed. Its operator can open it with RESOLVER_SITE_TOKEN.", http.StatusNotFound)
		})
	}
	s := &site{options}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /login", s.logIn)
	mux.HandleFunc("POST /logout", s.logOut)
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request) error{
		"GET /{$}":                    s.listPage,
		"GET /runs/{id}":              s.ofRun(s.runPage),
		"GET /runs/{id}/events.jsonl": s.ofRun(s.logFile),
		"GET /runs/{id}/change.patch": s.ofRun(s.patchFile),
		"POST /runs/{id}/cancel":      s.ofRun(s.cancel),
		"GET /api/runs":               s.listJSON,
		"GET /api/runs/{id}":          s.ofRun(s.runJSON),
		"POST /api/runs/{id}/cancel":  s.ofRun(s.cancel),
	} {
		mux.Handle(pattern, s.guard(handle))
	}
	return withHeaders(http.NewCrossOriginProtection().Handler(mux))
}

func withHeaders(next http.Handler) http.Handler {
	policy := report.PagePolicy() + "; frame-ancestors 'none'"
	next = http.TimeoutHandler(next, 30*time.Second, "The database does not answer.")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// guard asks for the token, and keeps the cause of a failure for the server's log.
func (s *site) guard(handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !s.admits(r) {
			s.askForToken(w, r, r.URL.RequestURI(), false)
		} else if err := handle(w, r); err != nil && r.Context().Err() == nil {
			s.Logger.Error("page failed", "route", r.Pattern, "error", err)
			http.Error(w, "The runs cannot be read just now.", http.StatusServiceUnavailable)
		}
	}
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }

func render(w http.ResponseWriter, status int, name string, data any) error {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	return pages().ExecuteTemplate(w, name, data)
}
