package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// HeadAt gives the commit that a pull request's head was at some time, or "" if
// that cannot be told, as for a fork that the credentials do not reach. It goes
// by GitHub's record of pushes, since whoever makes a commit chooses its date.
func (c *Client) HeadAt(ctx context.Context, pull PullRequest, at time.Time) (string, error) {
	if pull.HeadRepository == "" {
		return "", nil
	}
	var pushes []struct { // newest first
		After     string
		Timestamp time.Time
	}
	ref := url.QueryEscape("refs/heads/" + pull.Head)
	path := fmt.Sprintf("repos/%s/activity?per_page=%d&ref=%s", pull.HeadRepository, pageSize, ref)
	if err := unlessUnavailable(call(ctx, c.rest, http.MethodGet, path, nil, &pushes)); err != nil {
		return "", explain(err, "read the pushes to "+pull.HeadRepository, "")
	}
	for _, push := range pushes {
		if !push.Timestamp.After(at) {
			return push.After, nil
		}
	}
	if len(pushes) > 0 {
		return "", fmt.Errorf("the head of %s has moved since the request: look at it, and ask again",
			c.describe(pull.Number))
	}
	return "", nil
}
