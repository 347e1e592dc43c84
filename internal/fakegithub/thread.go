package fakegithub

import (
	"cmp"
	"errors"
	"slices"
)

// Note is a comment on lines of a pull request's diff.
type Note struct {
	Path      string
	Line      int
	Side      string // RIGHT if empty
	StartLine int    `json:"start_line"`
	StartSide string `json:"start_side"`
	Body      string
}

// Thread is a review thread as it was when it was returned. Its Note is where
// it was started.
type Thread struct {
	Note
	NodeID   string
	Hunk     string
	Resolved bool
	Outdated bool
	Comments []*ReviewComment

	live       *Thread
	pull       *Pull
	commit     string
	position   int
	resolvedBy string
}

// ReviewComment is a comment in a review thread, as it was when it was returned.
type ReviewComment struct {
	Post
	live   *ReviewComment
	thread *Thread
	review *Review
}

// Threads returns the review threads as they are now, oldest first.
func (p *Pull) Threads() []*Thread {
	defer p.repo.server.lock()()
	return each(p.pull.threads, func(t *Thread) *Thread {
		copied := snapshot(t)
		copied.Comments, copied.Outdated = each(t.Comments, snapshot), t.outdated()
		return copied
	})
}

// Reply answers in the thread. Like any lone comment, it also fires an empty
// "commented" review, just before the event in its Event field.
func (t *Thread) Reply(author, body string) *ReviewComment {
	defer t.pull.repo.server.lock()()
	return snapshot(must(t.live.reply(author, body)))
}

// Resolve marks the thread as resolved.
func (t *Thread) Resolve(login string) {
	defer t.pull.repo.server.lock()()
	t.live.Resolved, t.live.resolvedBy = true, login
}

// Unresolve opens the thread again.
func (t *Thread) Unresolve() {
	defer t.pull.repo.server.lock()()
	t.live.Resolved, t.live.resolvedBy = false, ""
}

// Edit changes the comment's text.
func (c *ReviewComment) Edit(editor, body string) *Event {
	defer c.repo.server.lock()()
	return c.live.emit("edited", editor, object{"changes": c.live.edit(editor, body)})
}

// anchor places a note in the diff of a commit. Its errors, in GitHub's words,
// name no culprit.
func (p *Pull) anchor(commit string, note Note) (*Thread, error) {
	file := findFile(p.repo.compare(p.baseSHA, commit).files, note.Path)
	note.Side = cmp.Or(note.Side, "RIGHT")
	switch {
	case note.Body == "":
		return nil, unprocessable("Body can't be blank")
	case len(note.Body) > maxCommentBytes:
		return nil, unprocessable(bodyTooLong)
	case file == nil:
		return nil, unprocessable("Path could not be resolved")
	}
	end := file.position(note.Side, note.Line)
	if end < 0 {
		return nil, errLineOutsideDiff
	}
	hunk := file.lines[end].hunk
	if note.StartLine != 0 {
		note.StartSide = cmp.Or(note.StartSide, note.Side)
		switch start := file.position(note.StartSide, note.StartLine); {
		case start < hunk:
			return nil, unprocessable("Pull request review thread start line must be part of the same hunk as the line.")
		case start >= end:
			return nil, unprocessable("Pull request review thread start line must precede the end line.")
		}
	}
	return &Thread{Note: note, Hunk: joinLines(file.lines[hunk : end+1]), pull: p, commit: commit, position: end}, nil
}

var errLineOutsideDiff = errors.New("Line could not be resolved") //nolint:staticcheck // GitHub's words.

func (r *Review) startThread(t *Thread, body string) *ReviewComment {
	t.live, t.NodeID = t, r.repo.server.register("PRRT", r.repo.server.newID(), t)
	r.pull.threads = append(r.pull.threads, t)
	return r.addComment(t, body)
}

func (r *Review) addComment(t *Thread, body string) *ReviewComment {
	c := &ReviewComment{thread: t, review: r}
	c.live, c.Post = c, r.repo.newPost("PRRC", c, r.Author, body)
	c.URL = r.pull.URL + "#discussion_r" + decimal(c.ID)
	t.Comments, r.Comments = append(t.Comments, c), append(r.Comments, c)
	return c
}

func (t *Thread) reply(author, body string) (*ReviewComment, error) {
	add := func(r *Review) *ReviewComment { return r.addComment(t, body) }
	return t.pull.loneComment(author, body, t.pull.HeadSHA, add)
}

// loneComment wraps a comment in a review of its own, as GitHub does.
func (p *Pull) loneComment(author, body, commit string, add func(*Review) *ReviewComment) (*ReviewComment, error) {
	if err := checkComment("PullRequestReviewComment", body); err != nil {
		return nil, err
	}
	if p.pendingReview(author) != nil {
		return nil, invalid("PullRequestReview", "user_id can only have one pending review per pull request")
	}
	r := p.newReview(author, "", commit)
	c := add(r)
	r.submit(Commented)
	return c, nil
}

func (c *ReviewComment) remove() {
	t, others := c.thread, func(other *ReviewComment) bool { return other != c }
	t.Comments, c.review.Comments = where(t.Comments, others), where(c.review.Comments, others)
	t.pull.threads = where(t.pull.threads, func(t *Thread) bool { return len(t.Comments) > 0 })
	delete(c.repo.server.nodes, c.NodeID)
}

// lineNow follows one of the thread's lines to the present head; 0 if it changed.
func (t *Thread) lineNow(line int) int {
	later := findFile(t.pull.repo.diff(t.commit, t.pull.HeadSHA), t.Path)
	if later == nil || line == 0 || t.Side == "LEFT" {
		return line
	}
	return later.follow(line)
}

func (t *Thread) outdated() bool {
	for line := cmp.Or(t.StartLine, t.Line); line > 0 && line <= t.Line; line++ {
		if t.lineNow(line) == 0 {
			return true
		}
	}
	return false
}

// lines returns where the thread is now, as nullable numbers.
func (t *Thread) lines() (start, end any) {
	if t.outdated() {
		return nil, nil
	}
	return orNull(t.lineNow(t.StartLine)), orNull(t.lineNow(t.Line))
}

func (t *Thread) commentsFor(login string) []*ReviewComment {
	return where(t.Comments, func(c *ReviewComment) bool { return c.review.visibleTo(login) })
}

func (p *Pull) reviewCommentsFor(login string) (all []*ReviewComment) {
	for _, t := range p.threads {
		all = append(all, t.commentsFor(login)...)
	}
	slices.SortFunc(all, func(a, b *ReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

func (c *ReviewComment) emit(action, sender string, payload object) *Event {
	subject := object{"comment": c.json(), "pull_request": c.thread.pull.json()}
	return c.repo.emit("pull_request_review_comment", action, sender, payload.with(subject))
}
