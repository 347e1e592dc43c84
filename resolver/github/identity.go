package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

const botSuffix = "[bot]"

// Identity is who the bot is on GitHub and in commits.
type Identity struct {
	Login string // an App's ends in "[bot]"
	Name  string
	Email string
}

// Is reports whether the actor is the bot itself.
func (i Identity) Is(actor Actor) bool { return strings.EqualFold(i.Login, actor.Login) }

// Identity tells whom the credentials belong to. The Host remembers it.
func (c *Client) Identity(ctx context.Context) (Identity, error) {
	return c.host.identity.get(ctx, func(ctx context.Context) (Identity, error) {
		login, id, err := c.account(ctx)
		if err != nil {
			return Identity{}, explain(err, "find out whom the credentials belong to", "")
		}
		server, _ := url.Parse(c.host.endpoints.Server) // checked by Complete
		email := fmt.Sprintf("%d+%s@users.noreply.%s", id, login, server.Hostname())
		return Identity{Login: login, Name: login, Email: email}, nil
	})
}

func (c *Client) account(ctx context.Context) (login string, id int64, err error) {
	if app := c.host.app; app != nil {
		info, err := app.Info(ctx)
		if err != nil {
			return "", 0, err
		}
		return c.user(ctx, info.Slug+botSuffix)
	}
	if !strings.HasPrefix(c.host.token, "ghs_") {
		login, id, err = c.user(ctx, "")
		if statusOf(err) != http.StatusForbidden {
			return login, id, err
		}
	}
	// An installation token, the Actions token included, may not ask REST who it is.
	var answer struct {
		Viewer struct {
			Login      string
			DatabaseID int64
		}
	}
	err = c.graphQL(ctx, `query { viewer { login databaseId } }`, nil, &answer)
	if statusOf(err) == http.StatusForbidden {
		return c.user(ctx, "github-actions"+botSuffix)
	}
	return strings.TrimSuffix(answer.Viewer.Login, botSuffix) + botSuffix, answer.Viewer.DatabaseID, err
}

// user looks up a login, or the token's own user if it is empty.
func (c *Client) user(ctx context.Context, login string) (string, int64, error) {
	user, _, err := c.rest.Users.Get(ctx, url.PathEscape(login))
	return user.GetLogin(), user.GetID(), err
}
