package fakegithub

import (
	"fmt"
	"net/url"
	"strings"
)

// ActionsBot is the login behind the Actions token.
const ActionsBot = "github-actions[bot]"

// User is an account. Stories name accounts by login, and an account exists
// from its first mention. A login that ends in "[bot]" is a bot's.
type User struct {
	ID    int64
	Login string
	Type  string // User, Bot or Organization
	Email string // its noreply address

	nodeID  string
	deleted bool
}

// Role is what a person may do in a repository.
type Role int

// The roles, each including those before it.
const (
	None Role = iota
	Read
	Triage
	Write
	Maintain
	Admin
)

func (r Role) String() string {
	return [...]string{"none", "read", "triage", "write", "maintain", "admin"}[r]
}

// legacy is the coarse name that the REST field "permission" holds.
func (r Role) legacy() string {
	return [...]Role{None, Read, Read, Write, Write, Admin}[r].String()
}

// User returns the account with this login, creating it if need be.
func (s *Server) User(login string) User {
	defer s.lock()()
	return *s.user(login)
}

// DeleteUser deletes an account. What it wrote stays, by "ghost" or nobody.
func (s *Server) DeleteUser(login string) {
	defer s.lock()()
	s.user(login).deleted = true
}

func (s *Server) user(login string) *User {
	if u := s.users[strings.ToLower(login)]; u != nil {
		return u
	}
	u := &User{ID: s.newID(), Login: login, Type: "User"}
	if strings.HasSuffix(login, "[bot]") {
		u.Type = "Bot"
	}
	u.Email = fmt.Sprintf("%d+%s@users.noreply.%s", u.ID, login, must(url.Parse(s.URL)).Hostname())
	u.nodeID = s.register("U", u.ID, u)
	s.users[strings.ToLower(login)] = u
	return u
}

// existingUser looks a login up for a client, which creates no account.
func (s *Server) existingUser(login string) *User {
	if login == ActionsBot {
		return s.user(login)
	}
	if u := s.users[strings.ToLower(login)]; u != nil && !u.deleted {
		return u
	}
	return nil
}

// Grant gives people a role in the repository; [None] takes it away.
func (r *Repo) Grant(role Role, logins ...string) {
	defer r.server.lock()()
	for _, login := range logins {
		r.roles[r.server.user(login)] = role
	}
}

// role is what a user may do, counting what the public may.
func (r *Repo) role(u *User) Role {
	switch {
	case u == nil || u.deleted:
	case u == r.server.user(r.Owner):
		return Admin
	case r.roles[u] != None:
		return r.roles[u]
	}
	if r.Private {
		return None
	}
	return Read
}

// association never says MEMBER: like a private membership, it proves nothing.
func (r *Repo) association(login string) string {
	switch u := r.server.user(login); {
	case u == r.server.user(r.Owner):
		return "OWNER"
	case r.roles[u] != None && !u.deleted:
		return "CONTRIBUTOR"
	}
	return "NONE"
}
