package site

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"
)

const (
	cookieName  = "resolver_session"
	sessionLife = 7 * 24 * time.Hour
)

// ownPage matches the addresses to which a sign-in may lead. Its group is the name of a download.
var ownPage = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^/(?:overview|runs/[\w-]+(?:/(events\.jsonl|change\.patch))?)?(?:\?[!-~]*)?$`)
})

func sign(token, text string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// isToken takes a time that tells nothing of either text.
func isToken(given, token string) bool {
	return token != "" && hmac.Equal([]byte(sign(token, strings.TrimSpace(given))), []byte(sign(token, token)))
}

// Bears reports whether a request has the site's token in its header Authorization.
func Bears(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && isToken(given, token)
}

// sessionID is what the database knows of a cookie. A new token therefore ends every session.
func (s *site) sessionID(cookie string) string { return sign(s.Token, "session "+cookie) }

func (s *site) admits(r *http.Request) (bool, error) {
	cookie, err := r.Cookie(cookieName)
	if bears := Bears(r, s.Token); bears || err != nil {
		return bears, nil
	}
	return s.Store.HasSession(r.Context(), s.sessionID(cookie.Value))
}

// guard asks for the token, and remembers where the reader wanted to go.
func (s *site) guard(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		switch admitted, err := s.admits(r); {
		case err != nil:
			return err
		case admitted:
			return handle(w, r)
		}
		return askForToken(w, r, strings.TrimSuffix(r.URL.RequestURI(), "/cancel"), false)
	}
}

func askForToken(w http.ResponseWriter, r *http.Request, next string, wrong bool) error {
	w.Header().Set("WWW-Authenticate", "Bearer")
	if isAPI(r) {
		return refuse(w, r, http.StatusUnauthorized, "Send the site's token in the header Authorization: Bearer TOKEN.")
	}
	return render(w, http.StatusUnauthorized, "login", map[string]any{"Next": next, "Wrong": wrong})
}

func signedIn(w http.ResponseWriter, r *http.Request) error {
	http.Redirect(w, r, "/", http.StatusSeeOther)
	return nil
}

func (s *site) logIn(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
	next := r.PostFormValue("next")
	if !ownPage().MatchString(next) {
		next = "/"
	}
	if !isToken(r.PostFormValue("token"), s.Token) {
		s.Logger.Warn("sign-in refused", "from", r.RemoteAddr)
		return askForToken(w, r, next, true)
	}
	cookie := rand.Text()
	if err := s.Store.OpenSession(r.Context(), s.sessionID(cookie), sessionLife); err != nil {
		return err
	}
	s.setCookie(w, r, cookie, int(sessionLife.Seconds()))
	if download := ownPage().FindStringSubmatch(next)[1]; download != "" {
		// After a redirect to a download, the browser would go on showing the form.
		file, _, _ := strings.Cut(next, "?")
		w.Header().Set("Refresh", "0; url="+file)
		started := message{Title: "Signed in", Text: "The download of " + download + " starts now.", Run: path.Dir(file)}
		return render(w, http.StatusOK, "message", started)
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
	return nil
}

func (s *site) logOut(w http.ResponseWriter, r *http.Request) error {
	if cookie, err := r.Cookie(cookieName); err == nil {
		if err := s.Store.CloseSession(r.Context(), s.sessionID(cookie.Value)); err != nil {
			return err
		}
	}
	s.setCookie(w, r, "", -1)
	http.Redirect(w, r, "/", http.StatusSeeOther)
	return nil
}

// setCookie is lax, so that a link in a comment on GitHub opens the run.
func (s *site) setCookie(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: strings.HasPrefix(s.PublicURL, "https:") || strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	})
}
