package fakegithub

import (
	"slices"
	"time"
)

// Post is what issues, pull requests, comments and reviews have in common.
type Post struct {
	ID                   int64
	NodeID               string
	URL                  string // its page
	Author               string
	Body                 string // an empty issue or pull request body is null in REST
	CreatedAt, UpdatedAt time.Time
	Edits                []Edit // every version, oldest first; empty until it is edited
	Reactions            []Reaction
	Event                *Event // what its creation fired

	repo *Repo
}

// Edit is one version of a body.
type Edit struct {
	Editor string
	At     time.Time
	Body   string
}

// Reaction is an emoji on a post, by its REST name, such as "eyes".
type Reaction struct {
	ID      int64
	Login   string
	Content string
	At      time.Time
}

func (r *Repo) newPost(prefix string, thing any, author, body string) Post {
	s := r.server
	id, now := s.newWideID(), s.Now()
	return Post{
		ID: id, NodeID: s.register(prefix, id, thing), Author: s.user(author).Login, Body: body,
		CreatedAt: now, UpdatedAt: now, repo: r,
	}
}

// edit changes the body, and returns the "changes" of a webhook payload.
func (p *Post) edit(editor, body string) object {
	changes := object{"body": object{"from": p.Body}}
	if body == p.Body {
		return changes
	}
	if len(p.Edits) == 0 {
		p.Edits = []Edit{{p.Author, p.CreatedAt, p.Body}}
	}
	p.Body, p.UpdatedAt = body, p.repo.server.Now()
	p.Edits = append(p.Edits, Edit{editor, p.UpdatedAt, body})
	return changes
}

// react adds a reaction, unless that account has already made it.
func (p *Post) react(login, content string) (reaction Reaction, added bool) {
	same := func(r Reaction) bool { return r.Login == login && r.Content == content }
	if i := slices.IndexFunc(p.Reactions, same); i >= 0 {
		return p.Reactions[i], false
	}
	reaction = Reaction{p.repo.server.newID(), login, content, p.repo.server.Now()}
	p.Reactions = append(p.Reactions, reaction)
	return reaction, true
}

// Comment is a comment in the conversation of an issue or pull request, as it
// was when it was returned.
type Comment struct {
	Post
	issue *Issue
	live  *Comment
}

// Comment adds a comment. Its webhook is in the Event field.
func (i *Issue) Comment(author, body string) *Comment {
	defer i.repo.server.lock()()
	return snapshot(must(i.live.addComment(author, body)))
}

// Comments returns the conversation as it is now, oldest first.
func (i *Issue) Comments() []*Comment {
	defer i.repo.server.lock()()
	return each(i.live.comments, snapshot)
}

// Edit changes the comment's text.
func (c *Comment) Edit(editor, body string) *Event {
	defer c.repo.server.lock()()
	return c.live.emit("edited", editor, object{"changes": c.live.edit(editor, body)})
}

// Delete deletes the comment.
func (c *Comment) Delete(login string) *Event {
	defer c.repo.server.lock()()
	return c.live.remove(login)
}

func (i *Issue) addComment(author, body string) (*Comment, error) {
	if err := checkComment("IssueComment", body); err != nil {
		return nil, err
	}
	c := &Comment{issue: i}
	c.live, c.Post = c, i.repo.newPost("IC", c, author, body)
	c.URL = i.URL + "#issuecomment-" + decimal(c.ID)
	i.comments, i.UpdatedAt = append(i.comments, c), c.CreatedAt
	c.Event = c.emit("created", author, object{})
	return c, nil
}

func (c *Comment) remove(login string) *Event {
	c.issue.comments = where(c.issue.comments, func(other *Comment) bool { return other != c })
	delete(c.repo.server.nodes, c.NodeID)
	return c.emit("deleted", login, object{})
}

func (c *Comment) emit(action, sender string, payload object) *Event {
	return c.repo.emit("issue_comment", action, sender, payload.with(object{"issue": c.issue.json(), "comment": c.json()}))
}
