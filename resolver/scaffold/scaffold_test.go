package scaffold_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/config"
	"github.com/issueresolver/issue-resolver/resolver/scaffold"
)

func TestARepositoryIsReadAsPeopleAndGitWriteIt(t *testing.T) {
	for text, known := range map[string]bool{
		"acme/app": true, " acme/app/ ": true, "github.com/acme/app": true, "https://GitHub.com/acme/app.git": true,
		"https://x:token@github.com/acme/app": true, "git@github.com:acme/app.git": true, "ssh://git@github.com:22/acme/app": true,
		"app": false, "": false, "git@gitlab.com:acme/app.git": false, "gitlab.com/acme/app": false, "https://github.com.example/acme/app": false,
	} {
		access, ok := scaffold.ParseRepository(text, "https://github.com")
		if ok != known || ok && access.Owner+"/"+access.Name != "acme/app" {
			t.Errorf("%q: %+v, %t", text, access, ok)
		}
	}
}

func TestARemoteTellsItsServer(t *testing.T) {
	for remote, want := range map[string]string{
		"": "", "../app": "", "file:///srv/app.git": "", "https://GitHub.com/acme/app": "", "git@github.com:acme/app.git": "",
		"ssh://git@ssh.github.com:443/acme/app": "", "git@github.com-work:acme/app": "", "work:acme/app": "",
		"git@github.company.example:acme/app.git":        "https://github.company.example",
		"ssh://git@git.acme.example:2222/acme/app":       "https://git.acme.example",
		"https://x:token@git.acme.example:8443/acme/app": "https://git.acme.example:8443",
	} {
		if got := scaffold.ServerOf(remote); got != want {
			t.Errorf("%q lies on %q, not %q", remote, got, want)
		}
	}
	for server, want := range map[string]bool{"https://github.com": false, "https://acme.ghe.com": false, "https://github.company.example": true} {
		if scaffold.IsEnterpriseServer(server) != want {
			t.Errorf("%s: not %t", server, want)
		}
	}
}

func TestAWorkflowsNameIsNoPattern(t *testing.T) {
	if want := `workflows: ["C\\+\\+ \\[all\\]", "a \"b\""]`; !strings.Contains(scaffold.Workflow{Repaired: []string{"C++ [all]", `a "b"`}}.String(), want) {
		t.Error("it lacks", want)
	}
}

func FuzzACheckSurvivesTheSettingsFile(f *testing.F) {
	for _, check := range []string{"make test", "a: b # c", "[ -f x ] && 'y'", "one\ntwo", "null", "*.sh"} {
		f.Add(check)
	}
	f.Fuzz(func(t *testing.T, check string) {
		if strings.ToValidUTF8(check, "") != check || strings.TrimSpace(check) != check {
			return
		}
		var want config.Layer
		written, err := config.Load(func(path string) ([]byte, error) {
			if file := scaffold.Settings("", check); path == file.Path {
				return []byte(file.Content), want.Set("check", check)
			}
			return nil, fs.ErrNotExist
		})
		if got := config.Merge(written).Check; err != nil || got != config.Merge(want).Check {
			t.Errorf("%q became %q: %v", check, got, err)
		}
	})
}
