package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	gh "github.com/google/go-github/v66/github"
	"golang.org/x/sync/errgroup"
)

// parallelCalls keeps well below GitHub's limit on concurrent requests.
const parallelCalls = 8

// Repository holds the facts about a repository that a run needs.
type Repository struct {
	Owner, Name   string // as GitHub spells them
	DefaultBranch string
	Archived      bool
}

// Repository reads the repository's facts.
func (c *Client) Repository(ctx context.Context) (Repository, error) {
	repo, _, err := c.rest.Repositories.Get(ctx, c.owner, c.name)
	if err != nil {
		return Repository{}, explain(err, "read "+c.FullName(), "contents: read")
	}
	return Repository{
		Owner: repo.GetOwner().GetLogin(), Name: repo.GetName(),
		DefaultBranch: repo.GetDefaultBranch(), Archived: repo.GetArchived(),
	}, nil
}

// CanWrite asks GitHub whether a person has write access, once for each client.
// Bots and deleted users never have it.
func (c *Client) CanWrite(ctx context.Context, login string) (bool, error) {
	key := strings.ToLower(login)
	if key == "" || key == ghostLogin || strings.HasSuffix(key, botSuffix) {
		return false, nil
	}
	if known, ok := c.writers.Load(key); ok {
		return known == true, nil
	}
	level, _, err := c.rest.Repositories.GetPermissionLevel(ctx, c.owner, c.name, url.PathEscape(login))
	if err != nil && statusOf(err) != http.StatusNotFound {
		return false, explain(err, "check "+login+"'s access to "+c.FullName(), "contents: write")
	}
	can := level.GetPermission() == "admin" || level.GetPermission() == "write"
	c.writers.Store(key, can)
	return can, nil
}

// Writers is CanWrite for several people at once, keyed by the logins as given.
// GitHub does not tell a person who cannot push who can, so with such a person's
// token nobody counts as a writer.
func (c *Client) Writers(ctx context.Context, logins []string) (map[string]bool, error) {
	var mu sync.Mutex
	writers, asked := map[string]bool{}, map[string]bool{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCalls)
	for _, login := range logins {
		if asked[login] {
			continue
		}
		asked[login] = true
		group.Go(func() error {
			can, err := c.CanWrite(ctx, login)
			if statusOf(err) == http.StatusForbidden && !says(err, "by integration") {
				err = nil
			}
			mu.Lock()
			defer mu.Unlock()
			writers[login] = can
			return err
		})
	}
	err := group.Wait()
	return writers, err
}

// File reads a file of up to 1 MB from the default branch. If there is none, the
// error matches ErrNotFound.
func (c *Client) File(ctx context.Context, path string) ([]byte, error) {
	return c.fileAt(ctx, "", path)
}

func (c *Client) fileAt(ctx context.Context, ref, path string) ([]byte, error) {
	action := "read " + path + " in " + c.FullName()
	at := &gh.RepositoryContentGetOptions{Ref: ref}
	file, _, _, err := c.rest.Repositories.GetContents(ctx, c.owner, c.name, path, at)
	if err != nil {
		return nil, explain(err, action, "contents: read")
	}
	content := ""
	if file.GetType() == "file" {
		content, err = file.GetContent()
	}
	if file.GetType() != "file" || err != nil {
		return nil, fmt.Errorf("cannot %s: it must be a regular file of at most 1 MB", action)
	}
	return []byte(content), nil
}

// Organization gives a client for the owner's .github repository, or ErrNotFound
// if the App is not installed on one.
func (c *Client) Organization(ctx context.Context) (*Client, error) {
	access := c.access
	access.Name = ".github"
	organization := c.host.Client(access)
	_, err := organization.Token(ctx)
	if status, message := refusal(err); status == http.StatusUnprocessableEntity {
		// GitHub refuses a token for a repository outside the installation.
		err = explain(&Error{Status: http.StatusNotFound, Message: message}, "read "+organization.FullName(), "")
	}
	return organization, err
}
