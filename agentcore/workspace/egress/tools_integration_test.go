//go:build integration

package egress

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestRealToolsNameTheirRegistries(t *testing.T) {
	t.Parallel()
	m, err := readMachine(Config{Env: os.Environ(), Home: os.Getenv("HOME")})
	if err != nil {
		t.Fatal(err)
	}
	for _, manager := range packageManagers() {
		if manager.name == "yarn" || manager.name == "gem" {
			continue // not among the programs that the tests require
		}
		if urls, err := manager.ask(t.Context(), m); len(urls) == 0 {
			t.Errorf("%s named no registry: %v", manager.name, err)
		} else {
			t.Log(manager.name, urls)
		}
	}
}

// Each tool has only what Provision gave it, and must get the registry's
// answer through the proxy, with a password that it never saw.
func TestRealToolsReachAPrivateRegistry(t *testing.T) {
	crate := fmt.Sprintf(`{"name":"sample","vers":"1.2.3","deps":[],"cksum":"%x","features":{}}`, sha256.Sum256(nil))
	pages := map[string]string{
		"/file":                         "version 1.2.3",
		"/sample.test/m/@v/list":        "v1.2.3",
		"/sample.test/m/@v/v1.2.3.info": `{"Version":"v1.2.3"}`,
		"/sample.test/m/@v/v1.2.3.mod":  "module sample.test/m",
		"/simple/sample/":               `<!DOCTYPE html><a href="sample-1.2.3-py3-none-any.whl">sample</a>`,
		"/sample":                       `{"name":"sample","dist-tags":{"latest":"1.2.3"},"versions":{"1.2.3":{"name":"sample","version":"1.2.3"}}}`,
		"/config.json":                  `{"dl":"https://index.test/"}`,
		"/sa/mp/sample":                 crate,
		"/repo/info/refs":               strings.Repeat("a", 40) + "\trefs/tags/1.2.3\n",
		"/g/parent/1/parent-1.pom":      `<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>parent</artifactId><version>1</version><packaging>pom</packaging><properties><v>1.2.3</v></properties></project>`,
	}
	for tool, script := range map[string]string{
		"curl":  "curl -fsS $INDEX/file",
		"wget":  "wget -nv -O- $INDEX/file",
		"git":   "git ls-remote $INDEX/repo",
		"go":    "go list -m -versions sample.test/m",
		"pip":   "pip index versions sample",
		"npm":   "npm view sample version",
		"cargo": "cargo init -q --vcs none --name a && echo 'sample = \"1\"' >>Cargo.toml && cargo generate-lockfile && cat Cargo.lock",
		"mvn": `echo '<project><modelVersion>4.0.0</modelVersion><parent><groupId>g</groupId><artifactId>parent</artifactId><version>1</version></parent>` +
			`<artifactId>a</artifactId><version>${v}</version><packaging>pom</packaging></project>' >pom.xml && mvn -B validate`,
	} {
		t.Run(tool, func(t *testing.T) {
			w := newWorld(t)
			index := w.site("index.test", http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
				page, found := pages[r.URL.Path]
				if _, password, _ := r.BasicAuth(); !found || password != "password" {
					rw.WriteHeader(http.StatusNotFound)
				}
				fmt.Fprint(rw, page)
			}))
			w.config.RegistryAuth = []string{index + "=me:password"}
			w.config.Env = append(w.config.Env, "GOPROXY="+index, "GOSUMDB=off", "PIP_INDEX_URL="+index+"/simple")
			w.file(".npmrc", "registry="+index)
			w.file(".cargo/config.toml", "[source.crates-io]\nreplace-with='m'\n[source.m]\nregistry='sparse+"+index+"/'")
			w.file(".m2/settings.xml", "<settings><mirrors><mirror><id>m</id><url>"+index+"</url><mirrorOf>*</mirrorOf></mirror></mirrors></settings>")
			p, inside := w.start(false), &world{t: t, config: Config{Home: t.TempDir()}}
			provision, err := p.Provision(w.listen(p, Restricted), inside.config.Home)
			if err != nil {
				t.Fatal(err)
			}
			for name, content := range provision.Files {
				inside.file(name, string(content))
			}
			cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
			cmd.Dir = t.TempDir()
			cmd.Env = append(provision.Env, "HOME="+inside.config.Home, "PATH="+os.Getenv("PATH"), "INDEX="+index, "GOFLAGS=-modcacherw",
				"RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup")))
			if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "1.2.3") {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
}
