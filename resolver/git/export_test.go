package git

import "net/http"

const (
	GitUser        = gitUser
	LFSVersionLine = lfsVersionLine
)

var (
	BasicCredentials = basicCredentials
	SubmoduleURL     = submoduleURL
)

type (
	Pointer   = pointer
	LFSAction = lfsAction
)

func (r *Repository) HTTPTransport() (*http.Transport, error) { return r.remote.httpTransport() }

func (s *Objects) Require(ids ...string) error { return s.require(ids...) }

// DropCaches makes the next reads go to the disk.
func (s *Objects) DropCaches() {
	clear(s.trees)
	s.reload()
}
