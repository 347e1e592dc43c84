package fakegithub

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

const attachments, attachedFiles = "/user-attachments/assets/", "/user-attachments/files/"

// signedLink is a URL that needs no credentials, and expires.
type signedLink struct {
	method  string
	expires time.Time
	serve   func(*call) error
}

func (s *Server) sign(method string, lifetime time.Duration, serve func(*call) error) (token string) {
	token = rand.Text()
	s.links[token] = signedLink{method, s.clock().Add(lifetime), serve}
	return token
}

func (c *call) followLink(token string) error {
	defer c.lock()()
	link := c.links[token]
	if link.method != c.Method || c.clock().After(link.expires) {
		return notFound()
	}
	return link.serve(c)
}

// download serves content, whole or in ranges.
func download(contentType string, content []byte) func(*call) error {
	return func(c *call) error {
		c.out.Header().Set("Content-Type", contentType)
		http.ServeContent(c.out, c.http, "", time.Time{}, bytes.NewReader(content))
		return nil
	}
}

func (c *call) serveWeb() error {
	switch {
	case c.query("jwt") != "":
		return c.followLink(c.query("jwt"))
	case strings.HasPrefix(c.Path, attachments):
		return c.redirectToUpload(strings.TrimPrefix(c.Path, attachments))
	case strings.HasPrefix(c.Path, attachedFiles):
		return c.redirectToUpload(strings.TrimPrefix(c.Path, attachedFiles))
	case strings.HasSuffix(c.Path, "/settings/apps/new") && c.Method == http.MethodPost:
		return c.registerManifest()
	}
	return notFound()
}

type image struct {
	repo    *Repo
	id      string
	name    string
	content []byte
}

// Attach uploads an image and returns the URL to put in an issue or comment.
// Rendered HTML holds a signed URL in its place, good for five minutes; in a
// private repository only that one works. The name alone decides the
// Content-Type. Nil content makes an image that cannot be fetched.
func (r *Repo) Attach(name string, content []byte) string {
	defer r.server.lock()()
	img := &image{repo: r, id: r.server.newGUID(), name: name, content: content}
	r.server.images[img.id] = img
	return r.server.URL + attachments + img.id
}

// AttachFile uploads a file that is no image, and returns its URL. In a private
// repository no token can fetch it, since GitHub wants a browser's session.
func (r *Repo) AttachFile(name string, content []byte) string {
	defer r.server.lock()()
	file := &image{repo: r, id: decimal(r.server.newID()), name: name, content: content}
	r.server.images[file.id+"/"+name] = file
	return r.server.URL + attachedFiles + file.id + "/" + escapePath(name)
}

func (s *Server) newGUID() string { return fmt.Sprintf("6f1c2a90-7b3e-4d58-9c41-%012x", s.newID()) }

func (img *image) signedURL() string {
	s, ext := img.repo.server, path.Ext(img.name)
	serve := download("image/"+strings.Replace(strings.TrimPrefix(ext, "."), "jpg", "jpeg", 1), img.content)
	if img.content == nil {
		serve = func(*call) error { return notFound() }
	}
	token := s.sign(http.MethodGet, 5*time.Minute, serve)
	return fmt.Sprintf("%s/private-user-images/%d/1-%s%s?jwt=%s", s.URL, img.repo.ID, img.id, ext, token)
}

func (c *call) redirectToUpload(id string) error {
	defer c.lock()()
	img := c.images[id]
	if img == nil || img.repo.Private {
		return notFound()
	}
	http.Redirect(c.out, c.http, img.signedURL(), http.StatusFound)
	return nil
}

var (
	markdown = sync.OnceValue(func() goldmark.Markdown {
		rendering := goldmark.WithRendererOptions(html.WithUnsafe(), html.WithHardWraps())
		return goldmark.New(goldmark.WithExtensions(extension.GFM), rendering)
	})
	htmlComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<!--.*?-->`) })
)

// render turns a body into HTML, as body_html and bodyHTML hold it.
func (r *Repo) render(body string) string {
	var out bytes.Buffer
	check(markdown().Convert([]byte(body), &out))
	page := htmlComment().ReplaceAllString(out.String(), "")
	for id, img := range r.server.images {
		if source := `src="` + r.server.URL + attachments + id + `"`; img.repo == r && strings.Contains(page, source) {
			page = strings.ReplaceAll(page, source, `src="`+img.signedURL()+`"`)
		}
	}
	return strings.TrimSpace(page)
}
