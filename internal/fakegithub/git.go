package fakegithub

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	heads   = "refs/heads/"
	zeroSHA = "0000000000000000000000000000000000000000"
)

// gitEnv keeps the machine's git configuration out of the fake.
func gitEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_LITERAL_PATHSPECS=1", "LC_ALL=C",
	}
}

func (s *Server) git(dir string, stdin io.Reader, args ...string) (string, error) {
	return s.gitWith(nil, dir, stdin, args...)
}

func (s *Server) gitWith(env []string, dir string, stdin io.Reader, args ...string) (string, error) {
	cmd := exec.Command(s.gitPath, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = dir, append(gitEnv(), env...), stdin, &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return string(out), err
}

// git runs a command that has no reason to fail.
func (r *Repo) git(args ...string) string { return must(r.try(args...)) }

func (r *Repo) try(args ...string) (string, error) { return r.server.git(r.Dir, nil, args...) }

func (r *Repo) pipe(stdin string, args ...string) (string, error) {
	return r.server.git(r.Dir, strings.NewReader(stdin), args...)
}

// ref reads a full ref, or returns "". Nothing here packs refs, so each is a
// file, and reading it spares a process on most requests.
func (r *Repo) ref(name string) string {
	if !strings.HasPrefix(name, "refs/") || filepath.Clean(name) != name {
		return ""
	}
	content, _ := os.ReadFile(filepath.Join(r.Dir, name))
	return strings.TrimSpace(string(content))
}

// SHA returns the commit that a branch, tag, ref or revision names, or "".
func (r *Repo) SHA(rev string) string {
	if sha := r.ref(heads + rev); sha != "" {
		return sha
	}
	return r.resolve(rev + "^{commit}")
}

func (r *Repo) resolve(rev string) string {
	out, _ := r.try("rev-parse", "-q", "--verify", "--end-of-options", rev)
	return strings.TrimSpace(out)
}

// TreeSHA returns the id of the tree at a revision, or "".
func (r *Repo) TreeSHA(rev string) string { return r.resolve(rev + "^{tree}") }

// Branches returns the names of all branches, sorted.
func (r *Repo) Branches() []string {
	return strings.Fields(r.git("for-each-ref", "--format=%(refname:strip=2)", heads))
}

// Entry is one entry of a git tree.
type Entry struct {
	Path string
	Mode string // 100644, 100755, 120000 (symlink), 160000 (submodule) or 040000
	Type string // blob, commit or tree
	SHA  string
	Size int
}

// Tree lists every file, symlink and submodule at a revision.
func (r *Repo) Tree(rev string) []Entry { return must(r.lsTree("-r", "--end-of-options", rev)) }

func (r *Repo) lsTree(args ...string) ([]Entry, error) {
	out, err := r.try(append([]string{"ls-tree", "-z", "-l"}, args...)...)
	return each(splitNUL(out), func(line string) Entry {
		meta, path, _ := strings.Cut(line, "\t")
		f := strings.Fields(meta)
		size, _ := strconv.Atoi(f[3])
		return Entry{Path: path, Mode: f[0], Type: f[1], SHA: f[2], Size: size}
	}), err
}

// File returns the content of one file at a revision, and whether it exists.
func (r *Repo) File(rev, path string) (string, bool) {
	content, err := r.try("cat-file", "blob", rev+":"+path)
	return content, err == nil
}

// Files returns every file at a revision. A symlink's content is its target.
func (r *Repo) Files(rev string) Files {
	blobs := where(r.Tree(rev), func(e Entry) bool { return e.Type == "blob" })
	ids := strings.Join(each(blobs, func(e Entry) string { return e.SHA + "\n" }), "")
	out := bufio.NewReader(strings.NewReader(must(r.pipe(ids, "cat-file", "--batch"))))
	files := Files{}
	for _, blob := range blobs {
		must(out.ReadString('\n'))
		content := make([]byte, blob.Size+1)
		must(io.ReadFull(out, content))
		files[blob.Path] = string(content[:blob.Size])
	}
	return files
}

func (r *Repo) isAncestor(ancestor, sha string) bool {
	_, err := r.try("merge-base", "--is-ancestor", ancestor, sha)
	return err == nil
}

func splitNUL(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}
