package fakegithub

import (
	"slices"
	"strings"
	"time"
)

func (c *call) accountNode(typename string, u *User) node {
	kinds := typename + " Node Actor RequestedReviewer"
	if typename != "Bot" {
		kinds += " RepositoryOwner"
	}
	page := c.URL + "/" + escapePath(u.Login)
	return node{kinds, object{"id": u.nodeID, "databaseId": u.ID, "login": u.Login, "name": nil, "url": page}}
}

// actorNode is null for a deleted account, and drops "[bot]" from a bot's login.
func (c *call) actorNode(login string) any {
	u := c.user(login)
	if u.deleted {
		return nil
	}
	n := c.accountNode(u.Type, u)
	n.fields["login"] = strings.TrimSuffix(u.Login, "[bot]")
	return n
}

func (c *call) postFields(p *Post) object {
	fields := object{
		"id": p.NodeID, "databaseId": p.ID, "fullDatabaseId": decimal(p.ID), "url": p.URL, "body": p.Body,
		"author": c.actorNode(p.Author), "authorAssociation": p.repo.association(p.Author),
		"viewerDidAuthor": p.Author == c.Login,
		"createdAt":       p.CreatedAt, "publishedAt": p.CreatedAt, "updatedAt": p.UpdatedAt,
		"lastEditedAt": nil, "editor": nil,
		"includesCreatedEdit": len(p.Edits) > 0, "isMinimized": false, "minimizedReason": nil,
		"bodyHTML":       lazy(func() string { return p.repo.render(p.Body) }),
		"repository":     lazy(func() node { return c.repoNode(p.repo) }),
		"reactionGroups": lazy(p.reactionGroups),
		"userContentEdits": filtered("UserContentEdit", func(object) []Edit {
			edits := slices.Clone(p.Edits)
			slices.Reverse(edits)
			return edits
		}, c.editNode),
	}
	if len(p.Edits) > 0 {
		last := p.Edits[len(p.Edits)-1]
		fields["lastEditedAt"], fields["editor"] = last.At, c.actorNode(last.Editor)
	}
	return fields
}

// editNode's "diff" is the whole text after the edit. The oldest is the original.
func (c *call) editNode(e Edit) node {
	return node{"UserContentEdit Node", object{
		"editedAt": e.At, "createdAt": e.At, "updatedAt": e.At, "editor": c.actorNode(e.Editor),
		"diff": orNull(e.Body), "deletedAt": nil, "deletedBy": nil,
	}}
}

var reactionNames = []string{"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}

func (p *Post) reactionGroups() []node {
	return each(reactionNames, func(content string) node {
		count := object{"totalCount": len(where(p.Reactions, func(r Reaction) bool { return r.Content == content }))}
		return node{"ReactionGroup", object{
			"content": strings.NewReplacer("+1", "THUMBS_UP", "-1", "THUMBS_DOWN").Replace(strings.ToUpper(content)),
			"users":   node{"ReactingUserConnection", count}, "reactors": node{"ReactorConnection", count},
		}}
	})
}

func (c *call) commentNode(comment *Comment) node {
	return node{"IssueComment Node Comment Reactable Minimizable", c.postFields(&comment.Post)}
}

func labelNode(l *label) node {
	return node{"Label Node", object{
		"id": "LA_kw" + decimal(l.id), "name": l.name, "color": l.color, "description": orNull(l.description),
	}}
}

// issueNode is an Issue or a PullRequest.
func (c *call) issueNode(i *Issue) node {
	const interfaces = " Node Comment Reactable Labelable Closable UniformResourceLocatable" +
		" RepositoryNode IssueOrPullRequest SearchResultItem"
	timeline := func(args object) []timelineItem { return c.timeline(i, args) }
	fields := c.postFields(&i.Post).with(object{
		"number": i.Number, "title": i.Title, "state": strings.ToUpper(i.State),
		"closed": i.State == "closed", "closedAt": orNull(i.closedAt),
		"locked": false, "milestone": nil, "assignees": connection("User", nil, func(n node) node { return n }),
		"labels":        connection("Label", each(i.Labels, i.repo.label), labelNode),
		"comments":      connection("IssueComment", i.comments, c.commentNode),
		"timelineItems": filtered("TimelineItems", timeline, func(t timelineItem) node { return t.node }),
	})
	if i.pull != nil {
		return node{"PullRequest" + interfaces, fields.with(c.pullFields(i.pull))}
	}
	return node{"Issue" + interfaces, fields.with(c.relativeFields(i))}
}

type timelineItem struct {
	id       int64
	itemType string
	at       time.Time
	node     node
}

func (c *call) timeline(i *Issue, args object) []timelineItem {
	items := each(i.timeline, c.eventItem)
	for _, comment := range i.comments {
		items = append(items, timelineItem{comment.ID, "ISSUE_COMMENT", comment.CreatedAt, c.commentNode(comment)})
	}
	slices.SortFunc(items, func(a, b timelineItem) int { return int(a.id - b.id) })
	since, _ := time.Parse(time.RFC3339, args.text("since"))
	return where(items, func(t timelineItem) bool { return args.admits("itemTypes", t.itemType) && !t.at.Before(since) })
}

func (c *call) eventItem(e *timelineEvent) timelineItem {
	names := map[string][2]string{
		"labeled": {"LabeledEvent", "LABELED_EVENT"}, "unlabeled": {"UnlabeledEvent", "UNLABELED_EVENT"},
		"closed": {"ClosedEvent", "CLOSED_EVENT"}, "reopened": {"ReopenedEvent", "REOPENED_EVENT"},
		"renamed": {"RenamedTitleEvent", "RENAMED_TITLE_EVENT"},
	}[e.kind]
	fields := object{"id": "E_kw" + decimal(e.id), "createdAt": e.at, "actor": c.actorNode(e.actor)}
	if e.label != nil {
		fields["label"] = labelNode(e.label)
	}
	if e.kind == "renamed" {
		fields["previousTitle"], fields["currentTitle"] = e.from, e.to
	}
	return timelineItem{e.id, names[1], e.at, node{names[0] + " Node IssueTimelineItems PullRequestTimelineItems", fields}}
}
