// Package git is the bot's bare repository, which only the bot writes to. A
// [Repository] fetches, reads, compares, merges, commits and pushes.
//
// Commits and trees are named by their full hexadecimal ids. Wherever a tree is
// wanted, a commit stands for its tree. [Objects] works on single paths and blobs.
package git

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
)

//go:embed lfs-filter.sh
var lfsFilterScript []byte

const lfsFilterFile = "lfs-filter.sh"

// Options says where a Repository lives and what it talks to.
type Options struct {
	// Dir is a new or empty folder for the bare repository. Close removes it.
	Dir string
	// URL is the only remote: http(s) without credentials, or a local repository.
	URL string
	// Token is asked before each transfer. Nil or an empty token is anonymous.
	Token func(context.Context) (string, error)
	// Mirrors is an optional folder that runs and processes share to start
	// warm. See [PruneMirrors].
	Mirrors string
}

// Repository is the bot's own bare repository for one run. It holds no
// credentials and is safe for concurrent use.
type Repository struct {
	dir     string
	remote  *remote
	objects *Objects
	mirror  *mirror // nil without one
	// history is nil until it is fetched.
	history atomic.Pointer[Repository]

	comparisons comparisons
	checked     sync.Map // the trees that have passed fsck

	// fetching serialises fetches, which all rewrite the list of shallow commits.
	fetching sync.Mutex
	fetches  int
	tips     []string
}

// Open creates the repository. It does not use the network.
func Open(ctx context.Context, options Options) (*Repository, error) {
	address, err := parseRemoteURL(options.URL)
	if err != nil {
		return nil, err
	}
	dir, err := makeEmptyDir(options.Dir)
	if err != nil {
		return nil, err
	}
	r := &Repository{dir: dir, objects: newObjects(dir), remote: &remote{url: address, token: options.Token}}
	if err := r.create(ctx); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	if options.Mirrors != "" {
		r.mirror = newMirror(options.Mirrors, address.String())
		r.tips = r.mirror.seed(ctx, r.objects)
	}
	return r, nil
}

func (r *Repository) create(ctx context.Context) (err error) {
	if err := r.checkGitVersion(ctx); err != nil {
		return err
	}
	if _, err := initCommand(r.dir, "--bare").run(ctx); err != nil {
		return err
	}
	r.remote.settings, err = machineHTTPSettings(ctx, r.dir, r.remote.url)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.dir, lfsFilterFile), lfsFilterScript, 0o644)
}

// Dir is the repository's folder. Every sandbox needs it as a read-only mount
// at this same path: work trees borrow its objects.
func (r *Repository) Dir() string { return r.dir }

// Objects returns the object database.
func (r *Repository) Objects() *Objects { return r.objects }

// Close removes the repository. Its work trees stop working.
func (r *Repository) Close() error {
	if history := r.history.Load(); history != nil {
		_ = history.objects.close() // they were only read
	}
	return errors.Join(r.objects.close(), os.RemoveAll(r.dir))
}

func parseRemoteURL(text string) (*url.URL, error) {
	if filepath.IsAbs(text) {
		return &url.URL{Scheme: "file", Path: text}, nil
	}
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Scheme != "file" && (!isHTTP(address) || address.Host == ""):
		return nil, errors.New("the repository's URL must be an http(s) URL or an absolute path")
	case address.User != nil:
		return nil, errors.New("the repository's URL holds credentials: give them as a token")
	}
	return address, nil
}

func isHTTP(address *url.URL) bool { return address.Scheme == "https" || address.Scheme == "http" }

// makeEmptyDir refuses a folder with content, because its owner later removes it.
func makeEmptyDir(dir string) (string, error) {
	if dir == "" {
		return "", errors.New("no folder was given for the checkout")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	if len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty: a checkout needs a folder of its own", dir)
	}
	return filepath.EvalSymlinks(dir)
}
