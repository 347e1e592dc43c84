package github

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
)

const publicServer = "https://github.com"

// Endpoints are the three addresses of one GitHub, without trailing slashes.
type Endpoints struct {
	API     string
	GraphQL string
	Server  string
}

// Complete checks the addresses that are set and derives the others from them.
// With none set, it gives github.com.
func (e Endpoints) Complete() (Endpoints, error) {
	var err error
	e.API, err = cleanURL("GITHUB_API_URL", e.API)
	if err != nil {
		return Endpoints{}, err
	}
	e.GraphQL, err = cleanURL("GITHUB_GRAPHQL_URL", e.GraphQL)
	if err != nil {
		return Endpoints{}, err
	}
	e.Server, err = cleanURL("GITHUB_SERVER_URL", e.Server)
	if err != nil {
		return Endpoints{}, err
	}
	e.API = cmp.Or(e.API, apiOfGraphQL(e.GraphQL), apiOfServer(cmp.Or(e.Server, publicServer)))
	e.GraphQL = cmp.Or(e.GraphQL, strings.TrimSuffix(e.API, "/v3")+"/graphql")
	e.Server = cmp.Or(e.Server, serverOfAPI(e.API))
	return e, nil
}

func cleanURL(setting, value string) (string, error) {
	value = strings.TrimRight(strings.TrimSpace(value), "/")
	if value == "" {
		return "", nil
	}
	u, err := url.Parse(value)
	if err != nil || u.Host == "" || (u.Scheme != "https" && u.Scheme != "http") ||
		u.User != nil || strings.ContainsAny(value, "?#") {
		// The value is not repeated, since it may hold a password.
		return "", fmt.Errorf("%s is not a plain http(s) address; "+
			"write it like https://github.example.com, or unset it for github.com", setting)
	}
	u.Host = strings.ToLower(u.Host)
	return u.String(), nil
}

func apiOfGraphQL(graphql string) string {
	api := strings.TrimSuffix(graphql, "/graphql")
	if strings.HasSuffix(api, "/api") {
		return api + "/v3"
	}
	return api
}

func apiOfServer(server string) string {
	if server == publicServer || strings.HasSuffix(server, ".ghe.com") {
		return strings.Replace(server, "://", "://api.", 1)
	}
	return server + "/api/v3"
}

func serverOfAPI(api string) string {
	if server, ok := strings.CutSuffix(api, "/api/v3"); ok {
		return server
	}
	return strings.Replace(api, "://api.", "://", 1)
}

// within reports whether u has the same scheme, host and port as the address.
func within(u *url.URL, address string) bool {
	base, err := url.Parse(address)
	return err == nil && u.Scheme == base.Scheme && strings.EqualFold(u.Host, base.Host)
}
