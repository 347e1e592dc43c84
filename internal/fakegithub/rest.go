package fakegithub

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
)

// call is one request, with what its credentials and path turned out to name.
type call struct {
	*Server
	Request
	http *http.Request
	body []byte
	out  *httptest.ResponseRecorder

	who           *credential
	params        map[string]string
	repo          *Repo
	issue         *Issue
	pull          *Pull
	comment       *Comment
	reviewComment *ReviewComment
	review        *Review
	post          *Post // the innermost of the above
}

// A handler returns a value to send as JSON, or one of these.
type (
	handler func(*call) (any, error)

	withStatus struct {
		status int
		body   any
	}
	rawBody struct{ contentType, content string }
)

func created(body any) (any, error) { return withStatus{http.StatusCreated, body}, nil }

func noContent() (any, error) { return withStatus{status: http.StatusNoContent}, nil }

func (c *call) serveREST() error {
	defer c.lock()()
	r := c.findRoute()
	if r == nil {
		return notFound()
	}
	if err := c.authenticate(); err != nil {
		return err
	}
	if err := c.spend("core"); err != nil {
		return err
	}
	if err := c.authorize(r.need); err != nil {
		return err
	}
	result, err := r.handle(c)
	if err == nil {
		c.reply(result)
	}
	return err
}

func (c *call) findRoute() *route {
	segments := strings.Split(strings.TrimPrefix(c.http.URL.EscapedPath(), restPrefix), "/")
	for i, r := range c.routes {
		method, template, _ := strings.Cut(r.pattern, " ")
		if method != c.Method {
			continue
		}
		c.params = matchPath(template, segments)
		if c.params != nil {
			c.Route = strings.TrimSuffix(template, "...")
			return &c.routes[i]
		}
	}
	return nil
}

// matchPath returns the parameters of a path, or nil. "{name}..." takes the rest.
func matchPath(template string, segments []string) map[string]string {
	template, greedy := strings.CutSuffix(template, "...")
	parts := strings.Split(template, "/")
	if len(segments) < len(parts) || len(segments) > len(parts) && !greedy {
		return nil
	}
	params := map[string]string{}
	for i, part := range parts {
		value := segments[i]
		if i == len(parts)-1 {
			value = strings.Join(segments[i:], "/")
		}
		if strings.HasPrefix(part, "{") {
			params[strings.Trim(part, "{}")], _ = url.PathUnescape(value)
		} else if part != value {
			return nil
		}
	}
	return params
}

// authorize finds what the path names, and checks the route's need against it.
func (c *call) authorize(need string) error {
	switch {
	case need == needJWT && c.who.app == nil:
		return refuse(http.StatusUnauthorized, "A JSON web token could not be decoded")
	case need != needJWT && c.who.app != nil:
		return refuse(http.StatusUnauthorized, "Bad credentials")
	case c.params["repo"] == "":
		return nil
	}
	c.repo = c.repos[strings.ToLower(c.params["owner"]+"/"+c.params["repo"])]
	if c.repo == nil || !c.locate() {
		return notFound()
	}
	if need == needJWT {
		return nil
	}
	if level, ok := strings.CutPrefix(need, "issues"); ok && c.issue != nil {
		need = c.issue.scope() + level
	}
	return c.who.may(c.repo, need)
}

// locate fills in the issue, comment or review of the path, if they exist.
func (c *call) locate() bool {
	if number := cmp.Or(c.params["issue_number"], c.params["pull_number"]); number != "" {
		n, _ := strconv.Atoi(number)
		c.issue = c.repo.issue(n)
		if c.issue == nil || c.params["pull_number"] != "" && c.issue.pull == nil {
			return false
		}
		c.pull, c.post = c.issue.pull, &c.issue.Post
	}
	switch id := c.params["comment_id"]; {
	case id != "" && strings.Contains(c.Route, "/issues/"):
		c.comment, _ = c.nodes["IC_kw"+id].(*Comment)
		if c.comment == nil {
			return false
		}
		c.issue, c.post = c.comment.issue, &c.comment.Post
	case id != "":
		c.reviewComment, _ = c.nodes["PRRC_kw"+id].(*ReviewComment)
		if c.reviewComment == nil {
			return false
		}
		c.review, c.post = c.reviewComment.review, &c.reviewComment.Post
	case c.params["review_id"] != "":
		c.review, _ = c.nodes["PRR_kw"+c.params["review_id"]].(*Review)
		if c.review == nil {
			return false
		}
		c.post = &c.review.Post
	}
	if c.review != nil && (!c.review.visibleTo(c.Login) || c.pull != nil && c.review.pull != c.pull) {
		return false
	}
	return c.post == nil || c.post.repo == c.repo
}

func (c *call) reply(result any) {
	switch result := result.(type) {
	case rawBody:
		c.out.Header().Set("Content-Type", result.contentType)
		must(c.out.WriteString(result.content))
	case withStatus:
		if result.body == nil {
			c.out.WriteHeader(result.status)
		} else {
			writeJSON(c.out, result.status, result.body)
		}
	default:
		body := json.RawMessage(must(json.Marshal(result)))
		etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
		c.out.Header().Set("ETag", etag)
		if !c.Writes && c.http.Header.Get("If-None-Match") == etag {
			c.out.WriteHeader(http.StatusNotModified)
		} else {
			writeJSON(c.out, http.StatusOK, body)
		}
	}
}

func (c *call) query(name string) string { return c.http.URL.Query().Get(name) }

func (c *call) accepts(format string) bool {
	return strings.Contains(c.http.Header.Get("Accept"), "."+format)
}

func (c *call) decode(into any) error {
	if len(c.body) > 0 && json.Unmarshal(c.body, into) != nil {
		return refuse(http.StatusBadRequest, "Problems parsing JSON")
	}
	return nil
}

// input adapts a handler that takes a JSON body.
func input[T any](handle func(*call, T) (any, error)) handler {
	return func(c *call) (any, error) {
		var in T
		if err := c.decode(&in); err != nil {
			return nil, err
		}
		return handle(c, in)
	}
}

// withHTML adds body_html for the media types that ask for it.
func (c *call) withHTML(o object) object {
	if c.accepts("full") || c.accepts("html") {
		body, _ := o["body"].(string)
		o["body_html"] = c.repo.render(body)
	}
	return o
}

func (c *call) pageSize() int {
	if size, _ := strconv.Atoi(c.query("per_page")); size > 0 {
		return min(size, maxPageSize)
	}
	return 30
}

func (c *call) link(rel, param string, value any) string {
	query := c.http.URL.Query()
	query.Set(param, fmt.Sprint(value))
	return fmt.Sprintf("<%s%s?%s>; rel=%q", c.URL, c.http.URL.EscapedPath(), query.Encode(), rel)
}

// page renders the page that the request asks for, and sets the Link header.
func page[T any](c *call, items []T, render func(T) object) []object {
	size := c.pageSize()
	last := (len(items) + size - 1) / size
	number, _ := strconv.Atoi(c.query("page"))
	number = min(max(number, 1), last+1)
	var rels []string
	if number < last {
		rels = append(rels, c.link("next", "page", number+1), c.link("last", "page", last))
	}
	if number > 1 {
		rels = append(rels, c.link("prev", "page", number-1), c.link("first", "page", 1))
	}
	if rels != nil {
		c.out.Header().Set("Link", strings.Join(rels, ", "))
	}
	return each(items[min((number-1)*size, len(items)):min(number*size, len(items))], render)
}
