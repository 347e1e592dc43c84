package fakegithub

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// App is a GitHub App.
type App struct {
	ID            int64
	Slug          string
	Login         string // its bot: the slug and "[bot]"
	PrivateKey    string // PEM
	WebhookSecret string
	Permissions   Permissions
	Events        []string // those that its manifest subscribes to

	server        *Server
	owner         string
	createdAt     time.Time
	installations []*Installation
	webhook       Webhook
	deliveries    []*Delivery
}

// Installation is an App installed on an account.
type Installation struct {
	ID      int64
	Account string

	app   *App
	repos []*Repo // nil for all of the account's
}

// appKey serves all Apps of a process, because making a key takes longer than most tests.
var appKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

// NewApp registers an App with [BotPermissions], changed by any overrides.
func (s *Server) NewApp(slug string, overrides ...Permissions) *App {
	permissions := BotPermissions()
	for _, override := range overrides {
		maps.Copy(permissions, override)
	}
	appKey()
	defer s.lock()()
	return s.newApp(slug, slug+"-owner", permissions)
}

// Apps returns all Apps, those registered from a manifest too.
func (s *Server) Apps() []*App {
	defer s.lock()()
	return slices.Clone(s.apps)
}

func (s *Server) newApp(slug, owner string, permissions Permissions) *App {
	maps.DeleteFunc(permissions, func(_, level string) bool { return level != "read" && level != "write" })
	key := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())})
	a := &App{
		ID: s.newID(), Slug: slug, Login: s.user(slug + "[bot]").Login, PrivateKey: string(key), WebhookSecret: rand.Text(),
		Permissions: permissions, Events: []string{}, server: s, owner: owner, createdAt: s.Now(),
	}
	s.apps = append(s.apps, a)
	return a
}

// Install installs the App on an account: on the repositories given, or else
// on all that the account has and will have.
func (a *App) Install(account string, repos ...*Repo) *Installation {
	defer a.server.lock()()
	i := &Installation{ID: a.server.newID(), Account: account, app: a, repos: repos}
	a.installations = append(a.installations, i)
	return i
}

// Uninstall removes the installation, and with it its tokens.
func (i *Installation) Uninstall() {
	s := i.app.server
	defer s.lock()()
	i.app.installations = where(i.app.installations, func(other *Installation) bool { return other != i })
	maps.DeleteFunc(s.tokens, func(_ string, c *credential) bool { return c.installation == i })
}

// Token returns an installation token with all that the installation may do.
func (i *Installation) Token() string {
	defer i.app.server.lock()()
	token, _ := i.mint(nil, i.app.Permissions)
	return token
}

func (i *Installation) mint(repos []*Repo, permissions Permissions) (string, time.Time) {
	s := i.app.server
	c := &credential{
		user: s.user(i.app.Login), permissions: permissions, repos: repos, installation: i,
		known: s.clock().Add(s.lags.token), expires: s.Now().Add(s.tokenLifetime),
	}
	return s.issueToken(fmt.Sprintf("ghs_%d_", i.app.ID), c), c.expires
}

func (i *Installation) covers(r *Repo) bool {
	return strings.EqualFold(r.Owner, i.Account) && (i.repos == nil || slices.Contains(i.repos, r))
}

func (a *App) installationFor(r *Repo) *Installation {
	return first(a.installations, func(i *Installation) bool { return i.covers(r) })
}

// JWT returns a token with which the App speaks for itself.
func (a *App) JWT() string {
	now := time.Now()
	issued, expires := now.Add(-time.Minute), now.Add(9*time.Minute)
	claims := jwt.MapClaims{"iss": decimal(a.ID), "iat": issued.Unix(), "exp": expires.Unix()}
	return must(jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(appKey()))
}

// verifyJWT goes by the real clock, as the client that signed the token does.
func (s *Server) verifyJWT(token string) (*credential, error) {
	claims := jwt.MapClaims{}
	parser := jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}), jwt.WithoutClaimsValidation(), jwt.WithJSONNumber())
	_, err := parser.ParseWithClaims(token, claims, func(*jwt.Token) (any, error) { return &appKey().PublicKey, nil })
	app := first(s.apps, func(a *App) bool { return decimal(a.ID) == fmt.Sprint(claims["iss"]) })
	now := time.Now()
	switch {
	case err != nil:
		return nil, refuse(http.StatusUnauthorized, "A JSON web token could not be decoded")
	case app == nil:
		return nil, refuse(http.StatusNotFound, "Integration not found")
	case !claims.VerifyIssuedAt(now.Unix(), true):
		const reason = "'Issued at' claim ('iat') must be an Integer representing the time that the assertion was issued"
		return nil, refuse(http.StatusUnauthorized, reason)
	case !claims.VerifyExpiresAt(now.Unix(), true):
		const reason = "'Expiration time' claim ('exp') must be a numeric value " +
			"representing the future time at which the assertion expires"
		return nil, refuse(http.StatusUnauthorized, reason)
	case claims.VerifyExpiresAt(now.Add(10*time.Minute).Unix()-1, true):
		return nil, refuse(http.StatusUnauthorized, "'Expiration time' claim ('exp') is too far in the future")
	}
	return &credential{user: s.user(app.Login), app: app}, nil
}
