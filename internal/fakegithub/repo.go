package fakegithub

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Files maps paths to contents.
type Files map[string]string

// RepoSpec describes a new repository.
type RepoSpec struct {
	Name          string // "owner/name"; an owner not seen before is an organisation
	Files         Files  // the first commit; nil leaves the repository empty
	From          string // or a git folder, whose branches and tags are copied
	DefaultBranch string // "main", or the current branch of From
	Private       bool
}

// Repo is a repository.
type Repo struct {
	ID                    int64
	Owner, Name, FullName string
	DefaultBranch         string
	Private               bool
	URL, CloneURL         string
	Dir                   string // the bare repository, for reading with git

	server    *Server
	nodeID    string
	createdAt time.Time
	parent    *Repo
	*network

	roles          map[*User]Role
	labels         []*label
	issues         []*Issue // by number, from 1; pull requests too
	runs           []*Run
	running        []runningRun
	checks         []Check
	activity       []activity
	rules          rules
	slowChecks     atomic.Int64
	noDrafts       bool
	noActionsPulls bool
}

// network is what a repository shares with its forks, besides git objects.
type network struct {
	lfs map[string][]byte

	// Facts about commits never change, so these are used without the server's lock.
	verified    sync.Map // a set of commit ids
	diffs       sync.Map // by pair of commit ids
	comparisons sync.Map
}

func (n *network) isVerified(sha string) bool {
	_, verified := n.verified.Load(sha)
	return verified
}

// NewRepo creates a public repository with one commit on main.
func (s *Server) NewRepo(name string, files Files) *Repo {
	return s.AddRepo(RepoSpec{Name: name, Files: files})
}

// AddRepo creates a repository.
func (s *Server) AddRepo(spec RepoSpec) *Repo {
	r := s.createRepo(spec, nil)
	if spec.Files != nil {
		r.Commit(r.Owner, r.DefaultBranch, "Initial commit", spec.Files)
	}
	return r
}

// Fork forks the repository into a person's account.
func (r *Repo) Fork(login string) *Repo {
	r.server.User(login)
	return r.server.createRepo(RepoSpec{Name: login + "/" + r.Name, From: r.Dir, Private: r.Private}, r)
}

// Repo returns the repository named "owner/name", or nil.
func (s *Server) Repo(name string) *Repo {
	defer s.lock()()
	return s.repos[strings.ToLower(name)]
}

func (s *Server) createRepo(spec RepoSpec, parent *Repo) *Repo {
	owner, name, ok := strings.Cut(spec.Name, "/")
	if !ok || s.Repo(spec.Name) != nil {
		check(fmt.Errorf("%q is taken, or is not of the form owner/name", spec.Name))
	}
	r := &Repo{
		ID: s.newID(), Owner: owner, Name: name, FullName: spec.Name, Private: spec.Private,
		URL: s.URL + "/" + spec.Name, CloneURL: s.URL + "/" + spec.Name + ".git",
		server: s, createdAt: s.Now(), parent: parent, roles: map[*User]Role{},
		network: &network{lfs: map[string][]byte{}},
	}
	r.Dir = filepath.Join(s.dir, fmt.Sprint(r.ID, ".git"))
	r.initGit(spec)

	defer s.lock()()
	if s.existingUser(owner) == nil {
		s.user(owner).Type = "Organization"
	}
	r.nodeID = s.register("R", r.ID, r)
	s.repos[strings.ToLower(spec.Name)] = r
	return r
}

const gitConfig = `[core]
	bare = true
	fsync = none
[gc]
	auto = 0
[maintenance]
	auto = false
[http]
	receivepack = true
[receive]
	autogc = false
[uploadpack]
	allowFilter = true
	allowAnySHA1InWant = true
`

func (r *Repo) initGit(spec RepoSpec) {
	check(os.MkdirAll(filepath.Join(r.Dir, "refs"), 0o700))
	if objects := filepath.Join(r.Dir, "objects"); r.parent == nil {
		check(os.MkdirAll(filepath.Join(objects, "pack"), 0o700))
	} else {
		r.network = r.parent.network
		check(os.Symlink(filepath.Join(r.parent.Dir, "objects"), objects))
	}
	r.DefaultBranch = cmp.Or(spec.DefaultBranch, "main")
	if spec.From != "" && spec.DefaultBranch == "" {
		r.DefaultBranch = strings.TrimSpace(must(r.server.git(spec.From, nil, "symbolic-ref", "--short", "HEAD")))
	}
	check(os.WriteFile(filepath.Join(r.Dir, "config"), []byte(gitConfig), 0o600))
	check(os.WriteFile(filepath.Join(r.Dir, "HEAD"), []byte("ref: "+heads+r.DefaultBranch+"\n"), 0o600))
	if spec.From != "" {
		source := must(filepath.Abs(spec.From))
		r.git("fetch", "-q", "--update-shallow", source, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
	}
}

// Protect lets these branches change only through pull requests. Each is a
// name or a pattern for [path.Match].
func (r *Repo) Protect(branches ...string) {
	defer r.server.lock()()
	r.rules.protected = append(r.rules.protected, branches...)
}

// RequireSignatures adds a ruleset by which every branch takes only verified
// commits. Of commits that clients make, those are the ones that GitHub signs.
func (r *Repo) RequireSignatures() {
	defer r.server.lock()()
	r.rules.signedOnly = true
}

// ForbidDrafts puts the repository on a plan without draft pull requests.
func (r *Repo) ForbidDrafts() {
	defer r.server.lock()()
	r.noDrafts = true
}

// ForbidActionsPulls turns off "Allow GitHub Actions to create and approve pull requests".
func (r *Repo) ForbidActionsPulls() {
	defer r.server.lock()()
	r.noActionsPulls = true
}

func (r *Repo) apiURL(format string, args ...any) string {
	return r.server.APIURL + "/repos/" + r.FullName + fmt.Sprintf(format, args...)
}
