package main

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/fakemodel"
	"github.com/issueresolver/issue-resolver/internal/story"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"resolver": main}) }

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata/script", RequireExplicitExec: true})
}

// process is the program as a user starts it.
type process struct {
	*exec.Cmd
	t              testing.TB
	env            fakegithub.Env
	stdout, stderr bytes.Buffer
}

// program prepares a call that has nothing of the test's environment but PATH.
func program(t testing.TB, args string, envs ...fakegithub.Env) *process {
	p := &process{Cmd: exec.Command("resolver", strings.Split(args, "|")...), t: t}
	p.env = fakegithub.Env{"PATH": os.Getenv("PATH"), "HOME": t.TempDir(), "RESOLVER_SANDBOX": story.Sandbox}
	for _, env := range envs {
		maps.Copy(p.env, env)
	}
	p.Dir, p.Env, p.Stdout, p.Stderr = t.TempDir(), p.env.List(), &p.stdout, &p.stderr
	if err := os.Mkdir(p.Dir+"/.git", 0o700); err != nil { // the temporary folder may lie in a repository
		t.Fatal(err)
	}
	return p
}

// exits runs the program, or waits for it, and checks its exit status.
func (p *process) exits(status int) *process {
	p.t.Helper()
	if p.Process == nil {
		if err := p.Start(); err != nil {
			p.t.Fatal(err)
		}
	}
	if err := p.Wait(); p.ProcessState.ExitCode() != status {
		p.t.Fatalf("%v: want exit status %d, got %v\n%s%s", p.Args, status, err, &p.stdout, &p.stderr)
	}
	return p
}

// file returns the file that a variable names.
func (p *process) file(variable string) string {
	data, err := os.ReadFile(p.env[variable])
	if err != nil {
		p.t.Fatal(err)
	}
	return string(data)
}

func (p *process) outputs() map[string]string {
	outputs := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^([\w-]+)<<.*\n(.*)\n`).FindAllStringSubmatch(p.file("GITHUB_OUTPUT"), -1) {
		outputs[match[1]] = match[2]
	}
	return outputs
}

// hosted serves a script in a provider's wire format, and returns the variables that reach it.
func hosted(t testing.TB, api llm.API, steps ...llmtest.Step) (fakegithub.Env, *llmtest.Model) {
	model := llmtest.New(steps...)
	server := fakemodel.Start(model)
	t.Cleanup(func() {
		if server.Close(); len(server.Rejections()) > 0 {
			t.Error(server.Rejections())
		}
	})
	return server.Env(api), model
}

// shell runs a script that must succeed, and returns its output.
func shell(t *testing.T, dir, input, script string) string {
	t.Helper()
	command := exec.Command("sh", "-c", script)
	command.Dir, command.Stdin = dir, strings.NewReader(input)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "EMAIL=a@example.com", "GIT_AUTHOR_NAME=A", "GIT_COMMITTER_NAME=A"}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}
