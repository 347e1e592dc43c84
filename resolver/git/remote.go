package git

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	transferAttempts = 4
	firstRetryDelay  = 250 * time.Millisecond
	stallTimeout     = 2 * time.Minute
	gitUser          = "x-access-token"
)

// remote is the server that a Repository talks to.
type remote struct {
	url      *url.URL
	token    func(context.Context) (string, error)
	settings []setting // the machine's proxy and CA settings
	// mayMove follows the redirect of a renamed repository. That costs a round
	// trip, because the token is then only given when the same server asks.
	mayMove bool
}

func (m *remote) currentToken(ctx context.Context) (string, error) {
	if m.token == nil {
		return "", nil
	}
	token, err := m.token(ctx)
	if err != nil {
		return "", fmt.Errorf("get a token for git: %w", err)
	}
	return token, nil
}

func basicCredentials(token string) string {
	return base64.StdEncoding.EncodeToString([]byte(gitUser + ":" + token))
}

func hideToken(text, token string) string {
	if token == "" {
		return text
	}
	return strings.NewReplacer(basicCredentials(token), "<secret-hidden>", token, "<secret-hidden>").Replace(text)
}

func origin(address *url.URL) string { return address.Scheme + "://" + strings.ToLower(address.Host) }

// authorised returns the command with all that it needs to reach the server.
func (m *remote) authorised(c gitCommand, token string) gitCommand {
	c.env = slices.Concat(c.env, []string{"GIT_ALLOW_PROTOCOL=" + m.url.Scheme})
	c.settings = slices.Concat(c.settings, m.settings, []setting{
		{"remote.origin.url", m.url.String()},
		{"protocol.version", "2"},
		{"http.lowSpeedLimit", "1"},
		{"http.lowSpeedTime", fmt.Sprint(stallTimeout.Seconds())},
		{"http.followRedirects", "false"},
	})
	switch {
	case token == "":
	case m.mayMove:
		helper := `!f() { printf 'username=` + gitUser + `\npassword=%s\n' "$RESOLVER_GIT_TOKEN"; }; f`
		c.env = append(c.env, "RESOLVER_GIT_TOKEN="+token)
		c.settings = append(c.settings, setting{"http.followRedirects", "initial"})
		c.settings = append(c.settings, setting{"credential." + origin(m.url) + ".helper", helper})
	default:
		c.settings = append(c.settings, setting{"http.extraHeader", "Authorization: Basic " + basicCredentials(token)})
	}
	return c
}

// transfer runs a git command that talks to the server, which it calls "origin".
func (m *remote) transfer(ctx context.Context, c gitCommand) (output string, err error) {
	err = retry(ctx, func() (bool, error) {
		token, err := m.currentToken(ctx)
		if err != nil {
			return false, err
		}
		output, err = m.authorised(c, token).run(ctx)
		output = hideToken(output, token)
		var failure *gitError
		if !errors.As(err, &failure) {
			return false, err
		}
		failure.stderr = hideToken(failure.stderr, token)
		if refused := denial(failure.stderr); refused != nil {
			return false, refused
		}
		return transient(failure.stderr + output), err
	})
	return output, err
}

// retry repeats attempt, with growing pauses, while it says that another may succeed.
func retry(ctx context.Context, attempt func() (again bool, err error)) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = firstRetryDelay, 4
	var last error
	_, err := backoff.Retry(ctx, func() (again bool, err error) {
		again, last = attempt()
		if !again {
			return false, nil
		}
		return true, last
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(transferAttempts), backoff.WithMaxElapsedTime(0))
	if err != nil && ctx.Err() != nil {
		return errors.Join(ctx.Err(), last)
	}
	return last
}

// machineHTTPSettings reads how this machine's git reaches address, and nothing else of its configuration.
func machineHTTPSettings(ctx context.Context, gitDir string, address *url.URL) ([]setting, error) {
	if !isHTTP(address) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", "config", "--null", "--get-urlmatch", "http", address.String())
	cmd.Dir, cmd.Env = gitDir, append(os.Environ(), "GIT_DIR="+gitDir)
	output, err := cmd.Output()
	var exit *exec.ExitError
	if errors.As(err, &exit) && exit.ExitCode() != 1 { // 1 means that there are none
		return nil, fmt.Errorf("read this machine's git configuration: %s", strings.TrimSpace(string(exit.Stderr)))
	}
	var settings []setting
	for _, record := range records(string(output)) {
		key, value, _ := strings.Cut(record, "\n")
		if !strings.HasPrefix(key, "http.proxy") && !strings.HasPrefix(key, "http.ssl") {
			continue
		}
		if strings.HasPrefix(value, "~/") {
			value = os.Getenv("HOME") + value[1:]
		}
		settings = append(settings, setting{key, value})
	}
	return settings, ctx.Err()
}
