package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	gh "github.com/google/go-github/v66/github"
	"golang.org/x/time/rate"
)

// Access names the repository that a client works on.
type Access struct {
	Owner, Name string
	// Installation is the App's installation; with 0 it is looked up.
	Installation int64
	// OnToken, if set, is given each token before its first use, for masking.
	OnToken func(token string)
	// Share, if set, lets all of a repository's clients that give the same value
	// use one token of the App. That one is not revoked, and lasts an hour.
	Share string
}

// Client reads and writes one repository. Make one for each run: it remembers
// answers, such as who may write, that should not outlive the run.
type Client struct {
	host        *Host
	access      Access
	owner, name string
	rest        *gh.Client

	installation  cached[int64]
	tokens        *tokenCache
	replies       *rate.Limiter
	announced     sync.Map // the tokens that OnToken has had
	writers       sync.Map // lower-case login to bool
	comments      sync.Map // commentKey to the comment
	conversations sync.Map // number to the comments that Issue read
}

// Client makes no call. An App's tokens are made on first use, and reach only
// this repository.
func (h *Host) Client(access Access) *Client {
	c := &Client{host: h, access: access, owner: access.Owner, name: access.Name, tokens: newTokenCache()}
	c.replies = rate.NewLimiter(rate.Every(replyInterval), replyBurst)
	if access.Share != "" {
		c.tokens = h.shared.slot(sharedKey{access.Installation, c.FullName(), access.Share})
	}
	c.rest = newREST(h.endpoints, tokenTransport{c})
	return c
}

// FullName is "owner/name".
func (c *Client) FullName() string { return c.owner + "/" + c.name }

// URL is the repository's web address.
func (c *Client) URL() string {
	return c.host.endpoints.Server + "/" + url.PathEscape(c.owner) + "/" + url.PathEscape(c.name)
}

// GitURL is where to fetch and push. It comes from the settings, never from a
// payload or an answer, and holds no credentials.
func (c *Client) GitURL() string { return c.URL() + ".git" }

// CompareURL is the page on which a person can open a pull request for head.
func (c *Client) CompareURL(base, head string) string {
	return c.URL() + "/compare/" + escapePath(base) + "..." + escapePath(head) + "?expand=1"
}

func (c *Client) describe(number int) string { return fmt.Sprintf("%s#%d", c.FullName(), number) }

func escapePath(path string) string { return strings.ReplaceAll(url.PathEscape(path), "%2F", "/") }

// post sends body to a path below the repository's.
func (c *Client) post(ctx context.Context, result, body any, path string, args ...any) error {
	return call(ctx, c.rest, http.MethodPost, "repos/"+c.FullName()+"/"+fmt.Sprintf(path, args...), body, result)
}
