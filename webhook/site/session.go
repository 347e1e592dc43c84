package site

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	cookieName  = "resolver_session"
	sessionLife = 7 * 24 * time.Hour
)

// ownPage matches the pages to which a sign-in may lead.
var ownPage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/(\?[\w=&%.+-]*|runs/[\w-]+)?$`) })

func (s *site) sign(text string) string {
	mac := hmac.New(sha256.New, []byte(s.Token))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// same takes a time that tells nothing of either text.
func (s *site) same(a, b string) bool { return hmac.Equal([]byte(s.sign(a)), []byte(s.sign(b))) }

// session is a cookie's value. It does not reveal the token, works on every
// process, and ends when the token changes.
func (s *site) session(expiry string) string { return expiry + "." + s.sign("session until "+expiry) }

func (s *site) admits(r *http.Request) bool {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return s.same(strings.TrimSpace(token), s.Token)
	}
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return false
	}
	expiry, _, _ := strings.Cut(cookie.Value, ".")
	seconds, err := strconv.ParseInt(expiry, 10, 64)
	return err == nil && time.Now().Unix() < seconds && s.same(cookie.Value, s.session(expiry))
}

func (s *site) askForToken(w http.ResponseWriter, r *http.Request, next string, wrong bool) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	if isAPI(r) {
		http.Error(w, "Send the site's token in the header Authorization: Bearer TOKEN.", http.StatusUnauthorized)
		return
	}
	// Only a reader who has left makes this fail.
	_ = render(w, http.StatusUnauthorized, "login", map[string]any{"Next": next, "Wrong": wrong})
}

func (s *site) logIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
	next := r.PostFormValue("next")
	if !ownPage().MatchString(next) {
		next = "/"
	}
	if !s.same(strings.TrimSpace(r.PostFormValue("token")), s.Token) {
		s.Logger.Warn("sign-in refused", "from", r.RemoteAddr)
		s.askForToken(w, r, next, true)
		return
	}
	s.setCookie(w, r, s.session(strconv.FormatInt(time.Now().Add(sessionLife).Unix(), 10)), int(sessionLife.Seconds()))
	http.Redirect(w, r, next, http.StatusSeeOther)
}

func (s *site) logOut(w http.ResponseWriter, r *http.Request) {
	s.setCookie(w, r, "", -1)
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// setCookie is lax, so that a link in a comment on GitHub opens the run.
func (s *site) setCookie(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: strings.HasPrefix(s.PublicURL, "https:") || strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	})
}
