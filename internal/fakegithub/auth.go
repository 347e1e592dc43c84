package fakegithub

import (
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Permissions maps a scope ("contents", "issues", "pull_requests", "actions",
// "workflows", …) to "read" or "write".
type Permissions map[string]string

// BotPermissions is what a bot that opens pull requests usually holds.
func BotPermissions() Permissions {
	return Permissions{
		"metadata": "read", "contents": "write", "issues": "write",
		"pull_requests": "write", "actions": "read", "checks": "read", "statuses": "read",
	}
}

func (p Permissions) allow(scope, level string) bool {
	return scope == "metadata" && level == "read" || p[scope] == level || p[scope] == "write" && level == "read"
}

// credential is what a token stands for. The zero value is an anonymous caller.
type credential struct {
	user         *User
	permissions  Permissions // nil for a person, whose role decides
	repos        []*Repo     // nil for all that the installation covers
	installation *Installation
	app          *App // set for an App's JWT only
	expires      time.Time
	known        time.Time // from when all of GitHub accepts it
	noWorkflows  bool      // a person's token without the workflow scope
}

// UserToken returns a personal token with the repo and workflow scopes.
func (s *Server) UserToken(login string) string {
	defer s.lock()()
	return s.issueToken("ghp_", &credential{user: s.user(login)})
}

// UserTokenWithoutWorkflows returns a personal token with the repo scope only.
func (s *Server) UserTokenWithoutWorkflows(login string) string {
	defer s.lock()()
	return s.issueToken("ghp_", &credential{user: s.user(login), noWorkflows: true})
}

// ActionsToken returns a workflow's GITHUB_TOKEN with [BotPermissions], changed
// by any overrides, as in Permissions{"contents": "read"}. It lasts a day and
// can never change workflows.
func (r *Repo) ActionsToken(overrides ...Permissions) string {
	s := r.server
	defer s.lock()()
	permissions := BotPermissions()
	for _, override := range overrides {
		maps.Copy(permissions, override)
	}
	delete(permissions, "workflows")
	return s.issueToken("ghs_", &credential{
		user: s.user(ActionsBot), permissions: permissions, repos: []*Repo{r}, expires: s.Now().Add(24 * time.Hour),
	})
}

// SetTokenLifetime changes how long new installation tokens last (an hour).
func (s *Server) SetTokenLifetime(d time.Duration) {
	defer s.lock()()
	s.tokenLifetime = d
}

// Revoke makes a token invalid.
func (s *Server) Revoke(token string) {
	defer s.lock()()
	delete(s.tokens, token)
}

// Tokens returns every token issued and not revoked, to look for leaks.
func (s *Server) Tokens() []string {
	defer s.lock()()
	return slices.Sorted(maps.Keys(s.tokens))
}

func (s *Server) issueToken(prefix string, c *credential) string {
	token := prefix + rand.Text() + rand.Text()[:10]
	if c.permissions != nil { // the long form, with dots, dashes and underscores
		token += "." + strings.Repeat(rand.Text()+"-_", 14) + "." + rand.Text()
	}
	s.tokens[token] = c
	return token
}

func (c *call) token() string {
	if _, password, ok := c.http.BasicAuth(); ok {
		return password
	}
	_, token, _ := strings.Cut(c.http.Header.Get("Authorization"), " ")
	return token
}

func (c *call) authenticate() (err error) {
	c.who = &credential{}
	if c.http.Header.Get("Authorization") == "" {
		return nil
	}
	who := c.tokens[c.token()]
	if who == nil && strings.HasPrefix(c.token(), "eyJ") {
		who, err = c.verifyJWT(c.token())
		if err != nil {
			return err
		}
	}
	if who == nil || who.user.deleted || !who.expires.IsZero() && !c.clock().Before(who.expires) {
		return refuse(http.StatusUnauthorized, "Bad credentials")
	}
	c.who, c.Login = who, who.user.Login
	return nil
}

func (c *credential) isIntegration() bool { return c.permissions != nil }

func (c *credential) covers(r *Repo) bool {
	if c.installation != nil && !c.installation.covers(r) {
		return false
	}
	return c.repos == nil || slices.Contains(c.repos, r)
}

func (c *credential) sees(r *Repo) bool {
	if c.isIntegration() {
		return !r.Private || c.covers(r)
	}
	return r.role(c.user) >= Read
}

// may checks a need such as "issues:write". For a person, only code and
// settings depend on the role here; handlers ask for more with [credential.has].
func (c *credential) may(r *Repo, need string) error {
	scope, level, _ := strings.Cut(need, ":")
	switch {
	case !c.sees(r):
		return notFound()
	case level == "read" && !r.Private && scope != "administration":
		return nil
	case c.user == nil:
		return refuse(http.StatusUnauthorized, "Requires authentication")
	case c.isIntegration() && (!c.covers(r) || !c.permissions.allow(scope, level)):
		return notAccessible()
	case scope == "administration":
		return c.has(r, Admin)
	case need == "contents:write" && c.has(r, Write) != nil:
		return notFound()
	}
	return nil
}

// has checks a person's role. Integrations have permissions instead.
func (c *credential) has(r *Repo, role Role) error {
	if !c.isIntegration() && r.role(c.user) < role {
		return refuse(http.StatusForbidden, "Must have "+role.String()+" access to Repository.")
	}
	return nil
}

func notAccessible() error {
	return refuse(http.StatusForbidden, "Resource not accessible by integration")
}
