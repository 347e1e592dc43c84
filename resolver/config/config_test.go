package config_test

import (
	"io/fs"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/resolver/config"
)

func load(name, content string) (config.Layer, error) {
	return config.Load(func(path string) ([]byte, error) {
		if path != name {
			return nil, fs.ErrNotExist
		}
		return []byte(content), nil
	})
}

func TestEveryDefaultIsValid(t *testing.T) {
	for _, setting := range config.Settings() {
		if err := new(config.Layer).Set(setting.Name, setting.Default); err != nil || setting.Help == "" {
			t.Errorf("%+v: %v", setting, err)
		}
	}
}

func TestFilesAsPeopleWriteThem(t *testing.T) {
	want := config.Merge()
	want.MaxCost, want.Timeout, want.PRType, want.Sign = 2.5, 90*time.Minute, "draft", true
	want.AllowHosts, want.Setup, want.Check = []string{"a.example"}, "set -e\nmake deps\nmake gen", config.None
	for _, content := range []string{
		"max-cost: 2.5\ntimeout: 1h30m\npr-type: draft\nsign: true\nallow-hosts: [a.example]\nsetup: [make deps, make gen]\ncheck: none\n",
		"\ufeff---\r\nmax_cost: $2.50 # cheap\r\nTimeout: 90\r\nprType: Draft\r\nsign: yes\r\nallow-hosts: a.example\r\nsetup: |\r\n  make deps\r\n  make gen\r\ncheck: false\r\nbase:\r\n---",
		"max-cost:\u00a02.5\ntimeout: 1.5h\npr-type: draft\nsign: on\nallow-hosts:\n\u00a0\u00a0- a.example\nsetup: [make\u00a0deps, make gen]\ncheck: none\n",
		"# caf\xe9\rmax-cost: 2.5\rtimeout: 90\rpr-type: draft\rsign: on\rallow-hosts: a.example\rsetup: [make deps, make gen]\rcheck: none",
		`{"max-cost": "2.5 USD", "timeout": "90 minutes", "pr-type": "draft", "sign": 1, "allow-hosts": "a.example,", "setup": "make deps\nmake gen", "check": "None"}`,
	} {
		layer, err := load(config.AlternateFile, content)
		if diff := cmp.Diff(want, config.Merge(layer)); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", content, err, diff)
		}
	}
}

func TestMistakesNameTheLineAndTheRemedy(t *testing.T) {
	for content, want := range map[string]string{
		"label: x\nmax-cots: 5":           `.github/resolver.yml: line 2: "max-cots" is not a setting; the nearest is "max-cost"`,
		"sandbox: none":                   "line 1: sandbox belongs to the operator",
		"llm-base-url: http://x.example":  "belong to the workflow or the server",
		"max-cost: 2,50":                  `max-cost: "2,50" is not an amount`,
		"max-cost: .nan":                  "is not an amount",
		"max-iterations: 0":               "above zero",
		"pr-type: redy":                   "not one of auto, draft, ready, branch",
		"label: a\nlabel: b":              "line 2: label is set twice",
		"label: [a, b]":                   "takes one value",
		"setup:\n  run: make":             "takes a value or a list",
		"protected-paths:\n- !CODEOWNERS": "put quotes",
		"label: a\n\tbase: b":             "line 2",
		"protected-paths: donn\xe9es":     "line 1: protected-paths is not UTF-8",
		"check: ! grep -r TODO .":         "line 1: check takes a value",
		"label: é\nsetup: [é, ! x]":       "line 2: setup takes a value",
		"protected-paths: “db”":           "line 1: protected-paths has typographic quotes",
		"protected-paths: [*.lock]":       "put quotes around text that starts with *",
		"- label":                         "key: value",
	} {
		if _, err := load(config.File, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestAListOfCommandsEndsAtTheFirstThatFails(t *testing.T) {
	for list, want := range map[string]string{
		`[echo a, "false", echo c]`:                  "a\n",
		`[echo a, "false && echo b", echo c]`:        "a\n",
		`["! echo a", echo c]`:                       "a\n",
		`["cd / && echo a # so", "true && pwd", ""]`: "a\n/\n",
	} {
		layer, err := load(config.File, "check: "+list)
		output, failure := exec.Command("sh", "-c", string(config.Merge(layer).Check)).Output()
		if err != nil || string(output) != want || (failure == nil) == strings.Contains(list, "echo c") {
			t.Errorf("%s printed %q: %v, %v", list, output, err, failure)
		}
	}
}

func TestALaterLayerWinsUnlessItIsEmpty(t *testing.T) {
	file, _ := load(config.File, "max-cost: 1\nlabel: bug")
	var operator config.Layer
	err := operator.SetFrom(func(s config.Setting) (string, []string) {
		return s.Variable(), map[string][]string{"RESOLVER_MAX_COST": {"2"}, "RESOLVER_LABEL": {" "}}[s.Variable()]
	})
	if got := config.Merge(file, operator); err != nil || got.MaxCost != 2 || got.Label != "bug" || got.MaxIterations != 250 {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestProtectedPathsAddToTheDefaults(t *testing.T) {
	protected, err := security.NewPathMatcher(config.Config{ProtectedPaths: []string{"db/**", "!CODEOWNERS"}}.Rules().ProtectedPaths)
	if err != nil || !protected.Match(".github/workflows/ci.yml") || !protected.Match("db/1.sql") || protected.Match("CODEOWNERS") {
		t.Error(protected, err)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("max-cost: $5\nsetup: &a [x]\ncheck: *a\n")
	f.Fuzz(func(t *testing.T, content string) {
		if layer, err := load(config.File, content); err == nil {
			if got := config.Merge(layer); got.Sandbox != "auto" || got.MaxCost <= 0 {
				t.Errorf("%+v", got)
			}
		}
	})
}
