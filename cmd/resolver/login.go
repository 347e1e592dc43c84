package main

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/resolver/github"
)

// personalEnv is the environment of a person at a terminal, whose gh login
// serves when no credentials are set.
func personalEnv(ctx context.Context) getenv {
	token := sync.OnceValue(func() string {
		options := gitHubOptions(os.Getenv)
		if options.Token != "" || options.AppID != "" || options.PrivateKey != "" {
			return options.Token
		}
		return ghToken(ctx, options.Endpoints)
	})
	return func(name string) string {
		if name == "GITHUB_TOKEN" {
			return token()
		}
		return os.Getenv(name)
	}
}

// ghToken returns gh's token for the configured server, or "". It returns none
// if any of the endpoints would carry that token to another host.
func ghToken(ctx context.Context, configured github.Endpoints) string {
	configured, err := configured.Complete()
	if own, _ := (github.Endpoints{Server: configured.Server}).Complete(); err != nil || own != configured {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second) // a keychain may ask first
	defer cancel()
	_, host, _ := strings.Cut(configured.Server, "://")
	gh := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", host)
	gh.WaitDelay = time.Second
	token, err := gh.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(token))
}
