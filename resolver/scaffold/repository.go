package scaffold

import (
	"context"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

// Origin returns the repository that the current folder was cloned from, if it is on this server.
func Origin(ctx context.Context, server string) (github.Access, bool) {
	remote := OriginAddress(ctx)
	if !strings.Contains(remote, ":") {
		return github.Access{}, false // a folder
	}
	return ParseRepository(remote, server)
}

// OriginAddress returns what the current folder was cloned from, or nothing.
func OriginAddress(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	output, _ := exec.CommandContext(ctx, "git", "remote", "get-url", "origin").Output() // a clone may have none
	return strings.TrimSpace(string(output))
}

// ServerOf returns the web address of the server that a remote lies on. It is empty for github.com,
// for a folder, and for a name that looks like an alias in SSH's settings, such as work or github.com-work.
func ServerOf(remote string) string {
	endpoint, err := transport.NewEndpoint(remote)
	if err != nil || regexp.MustCompile(`(?i)^[^.]*$|(^|\.)github\.com(-[^.]*)?$`).MatchString(endpoint.Host) {
		return ""
	}
	if address, err := url.Parse(remote); err == nil && strings.HasPrefix(address.Scheme, "http") {
		return address.Scheme + "://" + address.Host
	}
	return "https://" + endpoint.Host
}

// ParseRepository reads OWNER/REPO, or any address of a repository on this server.
func ParseRepository(text, server string) (github.Access, bool) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, ":") {
		remote, err := transport.NewEndpoint(text)
		own, ownErr := url.Parse(server)
		if err != nil || ownErr != nil || !strings.EqualFold(remote.Host, own.Hostname()) {
			return github.Access{}, false
		}
		text = remote.Path
	}
	target, err := trigger.ParseTarget(strings.TrimSuffix(strings.Trim(text, "/"), ".git") + "#1")
	onServer := target.Server == "" || target.Server == server
	return github.Access{Owner: target.Owner, Name: target.Repository}, err == nil && onServer
}
