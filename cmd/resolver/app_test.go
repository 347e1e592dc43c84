package main

import (
	"bufio"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
)

// link starts the program and returns the link that it prints.
func (p *process) link() string {
	p.Stderr = nil
	stderr, err := p.StderrPipe()
	if err != nil || p.Start() != nil {
		p.t.Fatal("cannot start:", err)
	}
	p.t.Cleanup(func() { _ = p.Process.Kill() })
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.Contains(lines.Text(), "?state=") {
			return strings.TrimSpace(lines.Text())
		}
	}
	p.t.Fatal("no link was printed")
	return ""
}

// visit is a browser: it gets a page or posts a form, and returns where that ends.
func visit(t *testing.T, address string, form url.Values) (page string, end *url.URL) {
	t.Helper()
	get := http.Get
	if form != nil {
		get = func(address string) (*http.Response, error) { return http.PostForm(address, form) }
	}
	response, err := get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body), response.Request.URL
}

func TestARegisteredAppHasAllThatARunNeeds(t *testing.T) {
	t.Parallel()
	s := story.New(t)
	create := program(t, `app|create|--org|acme|--name|Acme's "bot"|--url|resolver.example/`, s.GitHub.Env(""))
	link := create.link()
	for _, forged := range []string{"/", "/created?code=theirs&state=guess"} {
		page, _ := visit(t, link[:strings.Index(link, "/?")]+forged, nil)
		story.Holds(t, page, "Open the whole link")
	}
	page, _ := visit(t, link, nil)
	form := regexp.MustCompile(`(?s)action="(.*?)".*value="(.*?)"`).FindStringSubmatch(page)
	story.Holds(t, html.UnescapeString(form[2]), `"url":"https://resolver.example/webhook"`, `"public":false`)
	if _, end := visit(t, html.UnescapeString(form[1]), url.Values{"manifest": {html.UnescapeString(form[2])}}); !strings.HasSuffix(end.Path, "/installations/new") {
		t.Error("the browser ends at", end)
	}
	create.exits(0)

	app, path := s.GitHub.Apps()[0], filepath.Join(create.env["HOME"], ".config/resolver/app.env")
	story.Lacks(t, create.stdout.String(), app.WebhookSecret, "PRIVATE KEY")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatal(info, err)
	}
	story.Holds(t, program(t, "app|create|--output|"+path, s.GitHub.Env("")).exits(2).stderr.String(), "may hold another App's key")

	sourced, err := exec.Command("env", "-i", "/bin/sh", "-ac", `. "$0"; /usr/bin/env`, path).Output()
	env := fakegithub.Env{}
	for line := range strings.Lines(string(sourced)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		env[name] = value
	}
	if err != nil || env["GITHUB_WEBHOOK_SECRET"] != app.WebhookSecret {
		t.Fatal(err, env)
	}
	app.Install("acme")
	model, _ := hosted(t, llm.Messages, append([]llmtest.Step{llmtest.Say("ready")}, story.Fix()...)...)
	story.Holds(t, program(t, "doctor|acme/calc", env, model).exits(0).findings(), "ok github the App")
	story.Holds(t, program(t, "fix|acme/calc#1", env, model).exits(0).stdout.String(), "opened")
}

func TestAnAbandonedRegistrationLeavesNoFile(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	create := program(t, "app|create|--output|"+folder+"/app.env", story.New(t).GitHub.Env(""))
	create.link()
	if err := create.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	create.exits(1)
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Error(left)
	}
}
