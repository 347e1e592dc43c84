package fakegithub

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"path"
	"strings"
)

func getViewer(c *call) (any, error) {
	switch {
	case c.who.user == nil:
		return nil, refuse(http.StatusUnauthorized, "Requires authentication")
	case c.who.isIntegration():
		return nil, notAccessible()
	}
	scopes := "repo, workflow"
	if c.who.noWorkflows {
		scopes = "repo"
	}
	c.out.Header().Set("X-OAuth-Scopes", scopes)
	return c.profileJSON(c.who.user), nil
}

func getUser(c *call) (any, error) {
	u := c.existingUser(c.params["username"])
	if u == nil {
		return nil, notFound()
	}
	return c.profileJSON(u), nil
}

func rolePermissions(role Role) object {
	return object{
		"admin": role >= Admin, "maintain": role >= Maintain,
		"push": role >= Write, "triage": role >= Triage, "pull": role >= Read,
	}
}

// getRepo shows an integration all "permissions" false, whatever it may do, as GitHub does.
func getRepo(c *call) (any, error) {
	o := c.repo.json().with(object{"network_count": 0, "subscribers_count": 0})
	if c.who.isIntegration() {
		o["permissions"] = rolePermissions(None)
	} else if c.who.user != nil {
		o["permissions"] = rolePermissions(c.repo.role(c.who.user))
	}
	if c.repo.parent != nil {
		o["parent"] = c.repo.parent.json()
	}
	return o, nil
}

func getPermission(c *call) (any, error) {
	if c.who.has(c.repo, Write) != nil {
		return nil, refuse(http.StatusForbidden, "Must have push access to view collaborator permission.")
	}
	u := c.existingUser(c.params["username"])
	if u == nil {
		return nil, refuse(http.StatusNotFound, c.params["username"]+" is not a user")
	}
	role := c.repo.role(u)
	if u.Type == "Bot" {
		role = c.repo.roles[u]
	}
	user := c.userJSON(u.Login).with(object{"role_name": role.String(), "permissions": rolePermissions(role)})
	return object{"permission": role.legacy(), "role_name": role.String(), "user": user}, nil
}

func getContents(c *call) (any, error) {
	const maxInline, maxListed = 1 << 20, 1000
	r, name, ref := c.repo, strings.Trim(c.params["path"], "/"), cmp.Or(c.query("ref"), c.repo.DefaultBranch)
	sha := r.SHA(ref)
	if sha == "" {
		return nil, refuse(http.StatusNotFound, "No commit found for the ref "+ref)
	}
	entries := []Entry{{Type: "tree", SHA: sha}}
	if name != "" {
		entries, _ = r.lsTree(sha, "--", name)
		if len(entries) != 1 {
			return nil, notFound()
		}
	}
	entry := entries[0]
	o := r.contentJSON(ref, entry)
	switch {
	case entry.Type == "tree":
		children := must(r.lsTree(entry.SHA))
		return each(children[:min(len(children), maxListed)], func(e Entry) object {
			e.Path = path.Join(name, e.Path)
			return r.contentJSON(ref, e)
		}), nil
	case entry.Type == "commit":
		return o.with(object{"submodule_git_url": r.CloneURL}), nil
	case c.accepts("raw"):
		return rawBody{"application/vnd.github.raw", r.git("cat-file", "blob", entry.SHA)}, nil
	case o["type"] == "symlink":
		return o.with(object{"target": r.git("cat-file", "blob", entry.SHA)}), nil
	case entry.Size > maxInline:
		return o.with(object{"encoding": "none", "content": ""}), nil
	}
	return o.with(encoded(r.git("cat-file", "blob", entry.SHA))), nil
}

// encoded is base64 in lines of 60, as GitHub sends it.
func encoded(content string) object {
	var lines strings.Builder
	for rest := base64.StdEncoding.EncodeToString([]byte(content)); rest != ""; rest = rest[min(60, len(rest)):] {
		lines.WriteString(rest[:min(60, len(rest))] + "\n")
	}
	return object{"encoding": "base64", "content": lines.String()}
}

func (r *Repo) contentJSON(ref string, e Entry) object {
	kind := cmp.Or(map[string]string{"040000": "dir", "120000": "symlink", "160000": "submodule"}[e.Mode], "file")
	self := r.apiURL("/contents/%s?ref=%s", url.PathEscape(e.Path), url.QueryEscape(ref))
	return object{
		"type": kind, "name": path.Base(e.Path), "path": e.Path, "sha": e.SHA, "size": e.Size, "url": self,
		"git_url": nil, "html_url": nil, "download_url": nil, "_links": object{"self": self, "git": nil, "html": nil},
	}
}

func getBranch(c *call) (any, error) {
	r, name := c.repo, c.params["branch"]
	commit, ok := r.commit(heads + name)
	if !ok {
		return nil, refuse(http.StatusNotFound, "Branch not found")
	}
	self := r.apiURL("/branches/%s", url.PathEscape(name))
	return object{
		"name": name, "commit": r.commitJSON(commit), "protected": r.rules.protects(name) || r.rules.signedOnly,
		"protection": object{"enabled": r.rules.protects(name)}, "protection_url": self + "/protection",
		"_links": object{"self": self, "html": r.URL + "/tree/" + url.PathEscape(name)},
	}, nil
}

// getSignatureProtection is about classic protection, which here never requires signatures.
func getSignatureProtection(c *call) (any, error) {
	if !c.repo.rules.protects(c.params["branch"]) {
		return nil, refuse(http.StatusNotFound, "Branch not protected")
	}
	return object{"url": c.URL + c.http.URL.EscapedPath(), "enabled": false}, nil
}

func listCommits(c *call) (any, error) {
	const maxListed = 300
	sha := c.repo.SHA(cmp.Or(c.query("sha"), c.repo.DefaultBranch))
	if sha == "" {
		return nil, notFound()
	}
	return page(c, c.repo.log("-"+decimal(maxListed), sha), c.repo.commitJSON), nil
}

func getCommit(c *call) (any, error) {
	commit, ok := c.repo.commit(c.params["ref"])
	switch {
	case !ok:
		return nil, unprocessable("No commit found for SHA: " + c.params["ref"])
	case c.accepts("sha"):
		return rawBody{"application/vnd.github.sha", commit.SHA}, nil
	}
	return c.repo.commitJSON(commit), nil
}

func compareCommits(c *call) (any, error) {
	r := c.repo
	baseName, headName, _ := strings.Cut(c.params["basehead"], "...")
	headRepo, headName := r.findHead(headName)
	base, ok := r.commit(baseName)
	head := headRepo.SHA(headName)
	if !ok || head == "" || r.compare(base.SHA, head).mergeBase == "" {
		return nil, notFound()
	}
	changes := r.compare(base.SHA, head)
	ahead, behind := len(changes.commits), len(r.compare(head, base.SHA).commits)
	status := [2][2]string{{"identical", "behind"}, {"ahead", "diverged"}}[min(ahead, 1)][min(behind, 1)]
	web := r.URL + "/compare/" + base.SHA + "..." + head
	return object{
		"url": r.apiURL("/compare/%s...%s", base.SHA, head), "html_url": web,
		"permalink_url": web, "diff_url": web + ".diff", "patch_url": web + ".patch",
		"base_commit": r.commitJSON(base), "merge_base_commit": r.commitJSON(r.log("-1", changes.mergeBase)[0]),
		"status": status, "ahead_by": ahead, "behind_by": behind, "total_commits": ahead,
		"commits": each(upTo(changes.commits, maxListedCommits), r.commitJSON),
		"files":   each(upTo(changes.files, maxDiffFiles), r.fileJSON(head)),
	}, nil
}

func upTo[T any](items []T, limit int) []T { return items[:min(len(items), limit)] }
