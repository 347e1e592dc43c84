package fakegithub

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxBlobBytes = 40 << 20

func (r *Repo) refJSON(ref string) object {
	sha := r.ref(ref)
	return object{
		"ref": ref, "node_id": "REF_" + sha, "url": r.apiURL("/git/refs/%s", escapePath(strings.TrimPrefix(ref, "refs/"))),
		"object": object{"type": "commit", "sha": sha, "url": r.apiURL("/git/commits/%s", sha)},
	}
}

func getRef(c *call) (any, error) {
	ref := "refs/" + c.params["ref"]
	if c.repo.ref(ref) == "" {
		return nil, notFound()
	}
	return c.repo.refJSON(ref), nil
}

type refInput struct {
	Ref, SHA string
	Force    bool
}

func createRef(c *call, in refInput) (any, error) {
	switch {
	case !strings.HasPrefix(in.Ref, "refs/") || strings.Count(in.Ref, "/") < 2:
		return nil, unprocessable("Reference name must start with 'refs/' and contain at least two slashes.")
	case c.repo.ref(in.Ref) != "":
		return nil, unprocessable("Reference already exists")
	}
	if err := c.changeRef(refUpdate{old: zeroSHA, new: in.SHA, ref: in.Ref}, true); err != nil {
		return nil, err
	}
	return created(c.repo.refJSON(in.Ref))
}

func updateRef(c *call, in refInput) (any, error) {
	ref := "refs/" + c.params["ref"]
	if err := c.changeRef(refUpdate{old: c.repo.ref(ref), new: in.SHA, ref: ref}, in.Force); err != nil {
		return nil, err
	}
	return c.repo.refJSON(ref), nil
}

func deleteRef(c *call) (any, error) {
	ref := "refs/" + c.params["ref"]
	if err := c.changeRef(refUpdate{old: c.repo.ref(ref), new: zeroSHA, ref: ref}, true); err != nil {
		return nil, err
	}
	return noContent()
}

func (c *call) changeRef(u refUpdate, force bool) error {
	switch {
	case u.old == "":
		return unprocessable("Reference does not exist")
	case u.new != zeroSHA && !c.repo.holds("commit", u.new):
		return unprocessable("Object does not exist")
	case !force && !c.repo.isAncestor(u.old, u.new):
		return unprocessable("Update is not a fast forward")
	}
	if broken := c.repo.judge(c.repo.rules, c.who, u); broken != nil {
		return broken.api
	}
	return c.repo.moveRef(c.Login, u)
}

// holds reports whether sha is the full id of an object of that type.
func (r *Repo) holds(kind, sha string) bool { return sha != "" && r.resolve(sha+"^{"+kind+"}") == sha }

func (r *Repo) blobLink(sha string) object {
	return object{"sha": sha, "url": r.apiURL("/git/blobs/%s", sha)}
}

func getBlob(c *call) (any, error) {
	sha := c.params["file_sha"]
	if !c.repo.holds("blob", sha) {
		return nil, notFound()
	}
	content := c.repo.git("cat-file", "blob", sha)
	if c.accepts("raw") {
		return rawBody{"application/vnd.github.raw", content}, nil
	}
	return c.repo.blobLink(sha).with(encoded(content)).with(object{"node_id": "B_" + sha, "size": len(content)}), nil
}

func createBlob(c *call, in struct {
	Content  *string
	Encoding string
}) (any, error) {
	if in.Content == nil {
		return nil, missing("content")
	}
	content := *in.Content
	if in.Encoding == "base64" {
		decoded, err := base64.StdEncoding.DecodeString(content)
		if err != nil {
			return nil, unprocessable("content is not valid Base64")
		}
		content = string(decoded)
	}
	if len(content) > maxBlobBytes {
		const advice = "Consider creating the blob in a local clone of the repository and then pushing it to GitHub."
		return nil, unprocessable("Sorry, your input was too large to process. " + advice)
	}
	return created(c.repo.blobLink(c.repo.writeBlob(content)))
}

func (r *Repo) writeBlob(content string) string {
	return strings.TrimSpace(must(r.pipe(content, "hash-object", "-w", "--stdin")))
}

func (r *Repo) treeJSON(sha string, options ...string) object {
	entries := each(must(r.lsTree(append(options, sha)...)), func(e Entry) object {
		o := object{"path": e.Path, "mode": e.Mode, "type": e.Type, "sha": e.SHA}
		if e.Type == "blob" {
			o["size"] = e.Size
		}
		return o
	})
	return object{"sha": sha, "url": r.apiURL("/git/trees/%s", sha), "tree": entries, "truncated": false}
}

func getTree(c *call) (any, error) {
	sha := c.repo.TreeSHA(c.params["tree_sha"])
	switch {
	case sha == "":
		return nil, notFound()
	case c.query("recursive") != "":
		return c.repo.treeJSON(sha, "-r", "-t"), nil
	}
	return c.repo.treeJSON(sha), nil
}

type treeEntryInput struct {
	Path, Mode, Type string
	SHA              json.RawMessage // null deletes
	Content          *string
}

func createTree(c *call, in struct {
	BaseTree string `json:"base_tree"`
	Tree     []treeEntryInput
}) (any, error) {
	r := c.repo
	if len(in.Tree) == 0 {
		return nil, unprocessable("Invalid tree info")
	}
	index := filepath.Join(r.Dir, "api-index")
	defer os.Remove(index)
	git := func(stdin string, args ...string) (string, error) {
		return c.gitWith([]string{"GIT_INDEX_FILE=" + index}, r.Dir, strings.NewReader(stdin), args...)
	}
	if in.BaseTree != "" {
		if _, err := git("", "read-tree", "--end-of-options", in.BaseTree); err != nil {
			return nil, unprocessable("base_tree is not a valid tree oid")
		}
	}
	var info strings.Builder
	for _, entry := range in.Tree {
		lines, err := r.indexInfo(in.BaseTree, entry)
		if err != nil {
			return nil, err
		}
		info.WriteString(lines)
	}
	_, indexErr := git(info.String(), "update-index", "-z", "--index-info")
	sha, err := git("", "write-tree")
	if indexErr != nil || err != nil {
		return nil, unprocessable("tree.sha is not a valid blob")
	}
	return created(r.treeJSON(strings.TrimSpace(sha)))
}

// indexInfo turns one entry of a new tree into input for git update-index.
func (r *Repo) indexInfo(base string, e treeEntryInput) (string, error) {
	line := func(mode, sha, path string) string { return fmt.Sprintf("%s %s\t%s\x00", mode, sha, path) }
	sha := strings.Trim(string(e.SHA), `"`)
	switch {
	case !slices.Contains([]string{"100644", "100755", "120000", "160000", "040000"}, e.Mode):
		return "", unprocessable("Must supply a valid tree.mode")
	case (e.Content == nil) == (sha == ""):
		return "", unprocessable("Must supply either tree.sha or tree.content. Request will be rejected if both are present.")
	case e.Content != nil:
		return line(e.Mode, r.writeBlob(*e.Content), e.Path), nil
	case sha != "null" && e.Mode != "040000":
		return line(e.Mode, sha, e.Path), nil
	}
	old, _ := r.lsTree("-r", base, "--", e.Path)
	lines := each(old, func(gone Entry) string { return line("0", zeroSHA, gone.Path) })
	if sha == "null" && len(old) == 0 {
		return "", unprocessable("GitRPC::BadObjectState")
	} else if sha != "null" {
		subtree, err := r.lsTree("-r", "--end-of-options", sha)
		if err != nil {
			return "", unprocessable("tree.sha " + sha + " is not a valid tree")
		}
		for _, sub := range subtree {
			lines = append(lines, line(sub.Mode, sub.SHA, e.Path+"/"+sub.Path))
		}
	}
	return strings.Join(lines, ""), nil
}

func getGitCommit(c *call) (any, error) {
	commit, ok := c.repo.commit(c.params["commit_sha"])
	if !ok {
		return nil, notFound()
	}
	return c.repo.gitCommitJSON(commit), nil
}

// createCommit signs for a bot, and only if it sets no author, committer or signature.
func createCommit(c *call, in struct {
	Message, Tree, Signature string
	Parents                  []string
	Author, Committer        *Identity
}) (any, error) {
	r := c.repo
	switch {
	case in.Message == "":
		return nil, missing("message")
	case !r.holds("tree", in.Tree):
		return nil, unprocessable("Tree SHA does not exist")
	case slices.ContainsFunc(in.Parents, func(sha string) bool { return !r.holds("commit", sha) }):
		return nil, unprocessable("Parent SHA does not exist or is not a commit object")
	}
	author := cmp.Or(in.Author, new(c.identity(c.Login)))
	committer := cmp.Or(in.Committer, author)
	signed := c.who.isIntegration() && in.Author == nil && in.Committer == nil && in.Signature == ""
	if signed {
		committer = &Identity{Name: "GitHub", Email: "noreply@github.com"}
	}
	sha, err := r.writeCommit(in.Tree, in.Parents, *author, *committer, in.Message)
	if err != nil {
		return nil, unprocessable("Invalid author, committer or message")
	}
	if signed {
		r.verified.Store(sha, true)
	}
	return created(r.gitCommitJSON(r.log("-1", sha)[0]))
}

func (s *Server) identity(login string) Identity {
	return Identity{Name: login, Email: s.user(login).Email}
}

func (r *Repo) writeCommit(tree string, parents []string, author, committer Identity, message string) (string, error) {
	var env []string
	for role, who := range map[string]Identity{"GIT_AUTHOR": author, "GIT_COMMITTER": committer} {
		date := cmp.Or(who.Date, r.server.Now()).Unix()
		env = append(env, role+"_NAME="+who.Name, role+"_EMAIL="+who.Email, fmt.Sprintf("%s_DATE=@%d +0000", role, date))
	}
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	sha, err := r.server.gitWith(env, r.Dir, strings.NewReader(message), args...)
	return strings.TrimSpace(sha), err
}
