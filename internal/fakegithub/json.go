package fakegithub

import (
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"strings"
)

// object is a JSON object. The shapes here follow GitHub's OpenAPI description,
// not any client's structs.
type object map[string]any

// with adds fields to o.
func (o object) with(fields object) object {
	maps.Copy(o, fields)
	return o
}

// withURLs adds a field NAME_url under base for each of the names.
func (o object) withURLs(base, names string) object {
	for name := range strings.FieldsSeq(names) {
		o[name+"_url"] = base + "/" + name
	}
	return o
}

// orNull turns a zero value into JSON's null.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func decimal(id int64) string { return strconv.FormatInt(id, 10) }

func links(hrefs map[string]string) object {
	o := object{}
	for name, href := range hrefs {
		o[name] = object{"href": href}
	}
	return o
}

func (s *Server) userJSON(login string) object {
	u := s.user(login)
	if u.deleted {
		u = s.user("ghost")
	}
	name := url.PathEscape(u.Login)
	self := s.APIURL + "/users/" + name
	return object{
		"login": u.Login, "id": u.ID, "node_id": u.nodeID, "type": u.Type,
		"user_view_type": "public", "site_admin": false, "gravatar_id": "",
		"url": self, "html_url": s.URL + "/" + name, "avatar_url": s.URL + "/avatars/u/" + decimal(u.ID),
	}.withURLs(self, "events followers following gists organizations received_events repos starred subscriptions")
}

// userOrNull is for the places where a deleted account is null, not "ghost".
func (s *Server) userOrNull(login string) any {
	if login == "" || s.user(login).deleted {
		return nil
	}
	return s.userJSON(login)
}

func (s *Server) profileJSON(u *User) object {
	return s.userJSON(u.Login).with(object{
		"name": nil, "email": nil, "bio": nil, "blog": "", "company": nil, "hireable": nil, "location": nil,
		"followers": 0, "following": 0, "public_gists": 0, "public_repos": 0, "created_at": s.Now(), "updated_at": s.Now(),
	})
}

func (r *Repo) visibility() string {
	if r.Private {
		return "private"
	}
	return "public"
}

func (r *Repo) json() object {
	o := object{
		"id": r.ID, "node_id": r.nodeID, "name": r.Name, "full_name": r.FullName, "owner": r.server.userJSON(r.Owner),
		"private": r.Private, "visibility": r.visibility(), "fork": r.parent != nil, "default_branch": r.DefaultBranch,
		"url": r.apiURL(""), "html_url": r.URL, "clone_url": r.CloneURL,
		"git_url": r.CloneURL, "ssh_url": r.CloneURL, "svn_url": r.URL,
		"created_at": r.createdAt, "updated_at": r.createdAt, "pushed_at": r.createdAt,
		"description": nil, "homepage": nil, "language": nil, "mirror_url": nil, "license": nil,
		"archived": false, "disabled": false, "has_issues": true,
	}.withURLs(r.apiURL(""), `archive assignees blobs branches collaborators comments commits compare contents contributors
		deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels
	languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags
		teams trees`)
	for name := range strings.FieldsSeq("projects wiki pages downloads discussions") {
		o["has_"+name] = false
	}
	const counts = "forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count"
	for name := range strings.FieldsSeq(counts) {
		o[name] = 0
	}
	return o
}

func (r *Repo) labelJSON(l *label) object {
	return object{
		"id": l.id, "node_id": "LA_kw" + decimal(l.id), "url": r.apiURL("/labels/%s", url.PathEscape(l.name)),
		"name": l.name, "color": l.color, "description": l.description,
		"default": false, "archived_at": nil, "archived_by": nil,
	}
}

func (i *Issue) labelsJSON() []object {
	return each(i.Labels, func(name string) object { return i.repo.labelJSON(i.repo.label(name)) })
}

func (p *Post) json() object {
	return object{
		"id": p.ID, "node_id": p.NodeID, "html_url": p.URL, "user": p.repo.server.userJSON(p.Author), "body": p.Body,
		"author_association": p.repo.association(p.Author), "created_at": p.CreatedAt, "updated_at": p.UpdatedAt,
	}
}

func (i *Issue) url() string { return i.repo.apiURL("/issues/%d", i.Number) }

// sharedJSON is what issues and pull requests both have.
func (i *Issue) sharedJSON() object {
	return i.Post.json().with(object{
		"number": i.Number, "title": i.Title, "body": orNull(i.Body),
		"state": i.State, "locked": false, "closed_at": orNull(i.closedAt),
		"labels": i.labelsJSON(), "assignee": nil, "assignees": []object{},
		"milestone": nil, "comments_url": i.url() + "/comments",
	})
}

func (i *Issue) json() object {
	o := i.sharedJSON().with(object{"url": i.url(), "repository_url": i.repo.apiURL(""), "comments": len(i.comments)})
	if p := i.pull; p != nil {
		o["draft"] = p.Draft
		o["pull_request"] = object{
			"url": p.url(), "html_url": p.URL, "diff_url": p.URL + ".diff",
			"patch_url": p.URL + ".patch", "merged_at": p.mergedAt(),
		}
	}
	return o.withURLs(i.url(), "events labels")
}

func (c *Comment) json() object {
	return c.Post.json().with(object{"url": c.repo.apiURL("/issues/comments/%d", c.ID), "issue_url": c.issue.url()})
}

func (r *Repo) timelineJSON(e *timelineEvent) object {
	o := object{
		"id": e.id, "node_id": "E_kw" + decimal(e.id), "url": r.apiURL("/issues/events/%d", e.id), "event": e.kind,
		"actor": r.server.userJSON(e.actor), "created_at": e.at,
		"commit_id": nil, "commit_url": nil, "performed_via_github_app": nil,
	}
	if e.label != nil {
		o["label"] = object{"name": e.label.name, "color": e.label.color}
	}
	if e.kind == "renamed" {
		o["rename"] = object{"from": e.from, "to": e.to}
	}
	return o
}

func (s *Server) reactionJSON(r Reaction) object {
	return object{
		"id": r.ID, "node_id": "REA_kw" + decimal(r.ID),
		"user": s.userJSON(r.Login), "content": r.Content, "created_at": r.At,
	}
}

func (a *App) json() object {
	s := a.server
	return object{
		"id": a.ID, "node_id": "A_kw" + decimal(a.ID), "slug": a.Slug,
		"name": a.Slug, "description": nil, "owner": s.userJSON(a.owner),
		"external_url": s.URL, "html_url": s.URL + "/apps/" + a.Slug, "created_at": a.createdAt, "updated_at": a.createdAt,
		"permissions": a.Permissions, "events": a.Events, "installations_count": len(a.installations),
	}
}

func selection(repos []*Repo) string {
	if repos == nil {
		return "all"
	}
	return "selected"
}

func (i *Installation) json() object {
	a, s := i.app, i.app.server
	account := s.user(i.Account)
	return object{
		"id": i.ID, "app_id": a.ID, "app_slug": a.Slug, "account": s.userJSON(i.Account),
		"target_id": account.ID, "target_type": account.Type,
		"repository_selection": selection(i.repos), "permissions": a.Permissions, "events": a.Events,
		"access_tokens_url": fmt.Sprintf("%s/app/installations/%d/access_tokens", s.APIURL, i.ID),
		"repositories_url":  s.APIURL + "/installation/repositories",
		"html_url":          s.URL + "/settings/installations/" + decimal(i.ID),
		"created_at":        a.createdAt, "updated_at": a.createdAt,
		"single_file_name": nil, "suspended_by": nil, "suspended_at": nil,
	}
}

func (d *Delivery) json() object {
	return object{
		"id": d.ID, "guid": d.Event.GUID, "delivered_at": d.At, "redelivery": d.Redelivery, "duration": d.duration.Seconds(),
		"status": d.Status, "status_code": d.StatusCode, "event": d.Event.Name, "action": orNull(d.Event.Action),
		"installation_id": orNull(d.installation), "repository_id": d.Event.repo.ID,
	}
}

func escapePath(path string) string { return (&url.URL{Path: path}).EscapedPath() }
