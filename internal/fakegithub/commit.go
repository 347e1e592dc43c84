package fakegithub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Change is a commit that a person pushes. Branch rules do not apply to it,
// and it counts as signed.
type Change struct {
	Author     string
	Branch     string // the default branch if empty; created if new
	From       string // the parent, if not the branch's head (a force push) or, for a new branch, the default branch
	Message    string
	Files      Files
	Executable []string // those of Files that get mode 100755
	Symlinks   Files    // path to target
	Submodules Files    // path to commit id
	LFS        Files    // stored in LFS, and committed as pointers
	Delete     []string
}

// Commit pushes a commit that writes some files, and returns its id.
func (r *Repo) Commit(author, branch, message string, files Files) string {
	return r.Push(Change{Author: author, Branch: branch, Message: message, Files: files})
}

// Push pushes a commit, and returns its id.
func (r *Repo) Push(c Change) string {
	defer r.server.lock()()
	ref, author := heads+cmp.Or(c.Branch, r.DefaultBranch), r.server.user(cmp.Or(c.Author, r.Owner))
	old := r.ref(ref)
	var script strings.Builder
	fmt.Fprintf(&script, "commit %s\ncommitter %s <%s> %d +0000\n", ref, author.Login, author.Email, r.server.Now().Unix())
	script.WriteString(importData(cmp.Or(c.Message, "Change files") + "\n"))
	if parent := cmp.Or(c.From, old, r.ref(heads+r.DefaultBranch)); parent != "" {
		fmt.Fprintf(&script, "from %s^0\n", parent)
	}
	r.writeFileCommands(&script, c)
	must(r.pipe(script.String(), "fast-import", "--quiet", "--force"))
	sha := r.ref(ref)
	r.verified.Store(sha, true)
	r.refMoved(author.Login, refUpdate{old: cmp.Or(old, zeroSHA), new: sha, ref: ref})
	return sha
}

func (r *Repo) writeFileCommands(script *strings.Builder, c Change) {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	write := func(mode, path, content string) {
		fmt.Fprintf(script, "M %s inline \"%s\"\n%s", mode, quote(path), importData(content))
	}
	for _, path := range c.Delete {
		fmt.Fprintf(script, "D \"%s\"\n", quote(path))
	}
	for path, content := range c.Files {
		if slices.Contains(c.Executable, path) {
			write("100755", path, content)
		} else {
			write("100644", path, content)
		}
	}
	for path, target := range c.Symlinks {
		write("120000", path, target)
	}
	for path, content := range c.LFS {
		r.lfs[lfsID(content)] = []byte(content)
		write("100644", path, LFSPointer(content))
	}
	for path, sha := range c.Submodules {
		fmt.Fprintf(script, "M 160000 %s \"%s\"\n", sha, quote(path))
	}
}

func importData(content string) string { return fmt.Sprintf("data %d\n%s\n", len(content), content) }

// DeleteBranch deletes a branch, which closes the pull requests that use it.
func (r *Repo) DeleteBranch(login, branch string) {
	defer r.server.lock()()
	check(r.moveRef(login, refUpdate{old: r.ref(heads + branch), new: zeroSHA, ref: heads + branch}))
}

// Identity is the author or committer of a commit.
type Identity struct {
	Name  string    `json:"name"`
	Email string    `json:"email"`
	Date  time.Time `json:"date"`
}

// Commit is a git commit.
type Commit struct {
	SHA, Tree         string
	Parents           []string
	Author, Committer Identity
	Message           string // without the final newline
	Verified          bool
}

// Log returns the commits of a revision or range ("main..topic"), newest first.
func (r *Repo) Log(revisions string) []Commit { return r.log("--end-of-options", revisions) }

func (r *Repo) log(args ...string) []Commit {
	const format = "--format=%H%n%T%n%P%n%an%n%ae%n%aI%n%cn%n%ce%n%cI%n%B"
	out := r.git(slices.Concat([]string{"log", "-z", "--topo-order", format}, args, []string{"--"})...)
	identity := func(f []string) Identity { return Identity{f[0], f[1], must(time.Parse(time.RFC3339, f[2])).UTC()} }
	return each(splitNUL(out), func(record string) Commit {
		f := strings.SplitN(record, "\n", 10)
		return Commit{
			SHA: f[0], Tree: f[1], Parents: strings.Fields(f[2]), Author: identity(f[3:]), Committer: identity(f[6:]),
			Message: strings.TrimRight(f[9], "\n"), Verified: r.isVerified(f[0]),
		}
	})
}

// commit returns the commit that a client names.
func (r *Repo) commit(rev string) (Commit, bool) {
	sha := r.SHA(rev)
	if sha == "" {
		return Commit{}, false
	}
	return r.log("-1", sha)[0], true
}
