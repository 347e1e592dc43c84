package fakegithub

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

func getApp(c *call) (any, error) { return c.who.app.json(), nil }

func listInstallations(c *call) (any, error) {
	return page(c, c.who.app.installations, (*Installation).json), nil
}

// installation is the one that the path names, by id or by repository.
func (c *call) installation() *Installation {
	if c.repo != nil {
		return c.who.app.installationFor(c.repo)
	}
	id := c.params["installation_id"]
	return first(c.who.app.installations, func(i *Installation) bool { return decimal(i.ID) == id })
}

func getInstallation(c *call) (any, error) {
	if c.installation() == nil {
		return nil, notFound()
	}
	return c.installation().json(), nil
}

func createToken(c *call, in struct {
	Repositories  []string
	RepositoryIDs []int64 `json:"repository_ids"`
	Permissions   Permissions
}) (any, error) {
	i := c.installation()
	if i == nil {
		return nil, notFound()
	}
	repos := where(c.sortedRepos(), func(r *Repo) bool {
		named := slices.ContainsFunc(in.Repositories, func(name string) bool { return strings.EqualFold(name, r.Name) })
		return i.covers(r) && (named || slices.Contains(in.RepositoryIDs, r.ID))
	})
	if len(repos) < len(in.Repositories)+len(in.RepositoryIDs) {
		const reason = "There is at least one repository that does not exist " +
			"or is not accessible to the parent installation."
		return nil, unprocessable(reason)
	}
	if len(in.Permissions) == 0 {
		in.Permissions = i.app.Permissions
	}
	for scope, level := range in.Permissions {
		if !i.app.Permissions.allow(scope, level) {
			return nil, unprocessable("The permissions requested are not granted to this installation.")
		}
	}
	token, expires := i.mint(repos, in.Permissions)
	o := object{
		"token": token, "expires_at": expires, "permissions": in.Permissions,
		"repository_selection": selection(i.repos),
	}
	if repos != nil {
		o["repository_selection"], o["repositories"] = "selected", each(repos, (*Repo).json)
	}
	return created(o)
}

func (s *Server) sortedRepos() []*Repo {
	return slices.SortedFunc(maps.Values(s.repos), func(a, b *Repo) int { return int(a.ID - b.ID) })
}

func needsInstallationToken() error {
	return refuse(http.StatusForbidden, "This endpoint requires you to be authenticated as an installation.")
}

func listInstallationRepos(c *call) (any, error) {
	if !c.who.isIntegration() {
		return nil, needsInstallationToken()
	}
	repos := where(c.sortedRepos(), c.who.covers)
	return object{"total_count": len(repos), "repositories": page(c, repos, (*Repo).json)}, nil
}

func revokeToken(c *call) (any, error) {
	if !c.who.isIntegration() {
		return nil, needsInstallationToken()
	}
	delete(c.tokens, c.token())
	return noContent()
}

func (c *call) recentDeliveries() []*Delivery {
	return where(c.who.app.deliveries, func(d *Delivery) bool { return c.Now().Sub(d.At) <= redeliveryWindow })
}

// listDeliveries goes newest first. As documented, "failure" means a status of
// 400 to 599, so it misses attempts that got no answer.
func listDeliveries(c *call) (any, error) {
	cursor, _ := strconv.ParseInt(strings.TrimPrefix(c.query("cursor"), "v1_"), 10, 64)
	status := c.query("status")
	deliveries := where(c.recentDeliveries(), func(d *Delivery) bool {
		failed := d.StatusCode >= 400
		succeeded := d.StatusCode >= 200 && !failed
		fits := status == "" || status == "failure" && failed || status == "success" && succeeded
		return fits && (cursor == 0 || d.ID < cursor)
	})
	slices.Reverse(deliveries)
	if size := c.pageSize(); len(deliveries) > size {
		deliveries = deliveries[:size]
		c.out.Header().Set("Link", c.link("next", "cursor", "v1_"+decimal(deliveries[size-1].ID)))
	}
	return each(deliveries, (*Delivery).json), nil
}

func (c *call) delivery() *Delivery {
	return first(c.recentDeliveries(), func(d *Delivery) bool { return decimal(d.ID) == c.params["delivery_id"] })
}

func getDelivery(c *call) (any, error) {
	d := c.delivery()
	if d == nil {
		return nil, notFound()
	}
	headers := object{"X-GitHub-Event": d.Event.Name, "X-GitHub-Delivery": d.Event.GUID}
	return d.json().with(object{
		"request":  object{"headers": headers, "payload": json.RawMessage(d.Event.payloadFor(d.installation))},
		"response": object{"headers": nil, "payload": nil},
	}), nil
}

func redeliver(c *call) (any, error) {
	d := c.delivery()
	if d == nil {
		return nil, notFound()
	}
	c.who.app.deliverLater(d.Event, true)
	return withStatus{http.StatusAccepted, object{}}, nil
}

// registerManifest is the page to which a browser posts a manifest. It agrees
// at once, in the person's place.
func (c *call) registerManifest() error {
	defer c.lock()()
	var manifest struct {
		Name, URL   string
		RedirectURL string               `json:"redirect_url"`
		Hook        struct{ URL string } `json:"hook_attributes"`
		Permissions Permissions          `json:"default_permissions"`
		Events      []string             `json:"default_events"`
	}
	manifest.Name, manifest.Permissions = "app", Permissions{}
	err := json.Unmarshal([]byte(c.http.PostFormValue("manifest")), &manifest)
	redirect, urlErr := url.Parse(manifest.RedirectURL)
	switch {
	case err != nil || urlErr != nil || manifest.URL == "" || manifest.RedirectURL == "":
		return unprocessable(`Invalid GitHub App configuration: the manifest must be JSON with "url" and "redirect_url"`)
	case len(manifest.Events) > 0 && manifest.Hook.URL == "":
		return unprocessable("Invalid GitHub App configuration: Hook url cannot be blank")
	case c.existingUser(slugOf(manifest.Name)+"[bot]") != nil:
		return unprocessable("Name is already taken")
	}
	owner := "octocat"
	if org, ok := strings.CutPrefix(c.Path, "/organizations/"); ok {
		owner, _, _ = strings.Cut(org, "/")
	}
	app, code := c.newApp(slugOf(manifest.Name), owner, manifest.Permissions), rand.Text()
	app.Events, app.webhook.URL, c.manifests[code] = append(app.Events, manifest.Events...), manifest.Hook.URL, app
	query := redirect.Query()
	query.Set("code", code)
	if state := c.http.FormValue("state"); state != "" {
		query.Set("state", state)
	}
	redirect.RawQuery = query.Encode()
	http.Redirect(c.out, c.http, redirect.String(), http.StatusFound)
	return nil
}

func convertManifest(c *call) (any, error) {
	app := c.manifests[c.params["code"]]
	if app == nil || c.Now().Sub(app.createdAt) > time.Hour {
		return nil, notFound()
	}
	delete(c.manifests, c.params["code"])
	return created(app.json().with(object{
		"pem": app.PrivateKey, "webhook_secret": app.WebhookSecret,
		"client_id": "Iv1." + decimal(app.ID), "client_secret": rand.Text(),
	}))
}
