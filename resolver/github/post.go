package github

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

const ghostLogin = "ghost"

// Actor is a person or a bot. A deleted user is "ghost", and a bot's login ends
// in "[bot]" whichever API named it.
type Actor struct {
	Login string
	Bot   bool
}

// Post is text that someone wrote and that may have been edited since.
type Post struct {
	Author    Actor
	Body      string
	BodyHTML  string // as rendered now; holds signed addresses of private images
	URL       string
	CreatedAt time.Time
	EditedAt  time.Time  // zero if it never was
	Editor    Actor      // who edited it last
	Revisions []Revision // the latest versions, oldest first; none if never edited
}

// Revision is a post's text from a certain time on.
type Revision struct {
	At      time.Time
	Editor  Actor
	Body    string
	Deleted bool // someone removed this version from the history
}

// OnlyBy reports whether the text as it stands is the identity's own: it wrote
// the post, and nobody else edited it last.
func (p Post) OnlyBy(i Identity) bool {
	return i.Is(p.Author) && (p.EditedAt.IsZero() || i.Is(p.Editor))
}

// Comment is a comment on an issue, on a pull request or in a review thread.
type Comment struct {
	Post
	ID       int64
	Hidden   bool  // a maintainer folded it away
	ReviewID int64 // for a comment in a thread, the review that it came with
}

const (
	actorFields = `{ __typename login }`
	postFields  = `author ` + actorFields + ` body bodyHTML url createdAt lastEditedAt editor ` + actorFields +
		` userContentEdits(first: 20) { nodes { editedAt deletedAt diff editor ` + actorFields + ` } }`
	commentFields = `fullDatabaseId isMinimized ` + postFields
)

type actorNode struct {
	Type  string `json:"__typename"`
	Login string
}

func (n *actorNode) actor() Actor {
	switch {
	case n == nil:
		return Actor{Login: ghostLogin}
	case n.Type == "Bot" || strings.HasSuffix(n.Login, botSuffix):
		return Actor{Login: strings.TrimSuffix(n.Login, botSuffix) + botSuffix, Bot: true}
	}
	return Actor{Login: n.Login}
}

type postNode struct {
	Author, Editor          *actorNode
	Body, BodyHTML, URL     string
	CreatedAt, LastEditedAt time.Time
	UserContentEdits        connection[editNode]
}

type editNode struct {
	EditedAt  time.Time
	DeletedAt *time.Time
	Diff      string // despite its name, the whole text
	Editor    *actorNode
}

func (n *postNode) post() Post {
	p := Post{
		Author: n.Author.actor(), Body: n.Body, BodyHTML: n.BodyHTML, URL: n.URL,
		CreatedAt: n.CreatedAt, EditedAt: n.LastEditedAt,
	}
	if !p.EditedAt.IsZero() {
		p.Editor = n.Editor.actor()
	}
	p.Revisions = convert(n.UserContentEdits, func(e *editNode) Revision {
		return Revision{At: e.EditedAt, Editor: e.Editor.actor(), Body: e.Diff, Deleted: e.DeletedAt != nil}
	})
	slices.Reverse(p.Revisions) // GitHub lists the newest first
	return p
}

type commentNode struct {
	postNode
	FullDatabaseID json.Number
	IsMinimized    bool
}

func (n *commentNode) comment() Comment {
	id, _ := n.FullDatabaseID.Int64() // null stays 0
	return Comment{Post: n.post(), ID: id, Hidden: n.IsMinimized}
}
