//go:build integration

package sandbox

import (
	"archive/zip"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// machineConfig uses the registries that this machine is configured with.
func machineConfig(t *testing.T) Config { return Config{Dir: tempDir(t), ScratchDir: tempDir(t)} }

func TestProjectsNeedNoConfiguration(t *testing.T) {
	t.Parallel()
	for name, project := range map[string]struct {
		files               map[string]string
		setup, test, passed string
	}{
		"go": {map[string]string{
			"go.mod": "module sample\n\ngo 1.21\n\nrequire github.com/google/uuid v1.6.0\n",
			"a_test.go": `package sample
				import ("testing"; "github.com/google/uuid")
				func TestID(t *testing.T) { if len(uuid.NewString()) != 36 { t.Fail() } }`,
		}, "go mod tidy", "go test -vet=off -v ./...", "--- PASS: TestID"},
		"python": {map[string]string{
			"test_a.py": "import unittest, six\nclass A(unittest.TestCase):\n    def test_six(self) -> None: self.assertTrue(six.PY3)\n",
		}, "python3 -m venv .venv; .venv/bin/pip install six==1.16.0",
			".venv/bin/pip install iniconfig==2.0.0; .venv/bin/python -m unittest", "Ran 1 test"},
		"node": {map[string]string{
			"package.json": `{"name": "sample", "scripts": {"test": "node --test --test-reporter=tap"}, "dependencies": {"is-number": "7.0.0"}}`,
			"a.test.js":    `require("node:test")("number", () => require("node:assert").ok(require("is-number")(1)))`,
		}, "npm install", "npm test", "# pass 1"},
		"rust": {map[string]string{
			"Cargo.toml": "[package]\nname = \"sample\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[dependencies]\nitoa = \"=1.0.11\"\n",
			"src/lib.rs": `#[test] fn formats() { assert_eq!(itoa::Buffer::new().format(7), "7"); }`,
		}, "cargo build", "cargo test", "1 passed"},
		"maven": {map[string]string{
			"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>s</groupId><artifactId>s</artifactId><version>1</version>
				<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
				<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`,
			"src/test/java/ATest.java": `public class ATest { @org.junit.Test public void adds() { org.junit.Assert.assertEquals(2, 1 + 1); } }`,
		}, "mvn -B -q test-compile", "mvn -B test", "Tests run: 1, Failures: 0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := machineConfig(t)
			plant(t, config.Dir, project.files)
			site := newSite(t, config)
			setUp(t, site, true, project.setup)
			if output := succeed(t, layer(t, site), project.test); !strings.Contains(output, project.passed) {
				t.Errorf("no %q in:\n%s", project.passed, output)
			}
			if refused := site.Refused(); len(refused) > 0 {
				t.Errorf("refused: %v", refused)
			}
		})
	}
}

func TestPostgreSQLThroughStart(t *testing.T) {
	t.Parallel()
	config := namespacesConfig(t)
	config.Start = `PATH=$PATH:$(pg_config --bindir); initdb -N -D /tmp/db; pg_ctl -D /tmp/db -o '-k /tmp' -l /tmp/db.log start`
	site := newSite(t, config)
	const create = `psql -h localhost -Atqc 'create table t (n int); insert into t values (7) returning n' postgres`
	setUp(t, site, true, create)
	first, second := layer(t, site), layer(t, site)
	expect(t, first, create, "7")
	expect(t, second, create, "7")
}

func TestAuthenticatedIndex(t *testing.T) {
	t.Parallel()
	const wheel = "private-1.0-py3-none-any.whl"
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); {
		case user != "builder" || password != marker:
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/simple/private/":
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprintf(w, `<a href="%s">%[1]s</a>`, wheel)
		case r.URL.Path == "/simple/private/"+wheel:
			archive := zip.NewWriter(w)
			defer archive.Close()
			for name, content := range map[string]string{
				"private.py":                     "print('installed')",
				"private-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: private\nVersion: 1.0\n",
				"private-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
				"private-1.0.dist-info/RECORD":   "",
			} {
				file, _ := archive.Create(name)
				fmt.Fprint(file, content)
			}
		default:
			http.NotFound(w, r)
		}
	}))
	defer index.Close()
	config := namespacesConfig(t)
	config.Network.Env = []string{"PIP_INDEX_URL=" + index.URL + "/simple/"}
	config.Network.RegistryAuth = []string{index.URL + "/simple/=builder:" + marker}
	ws := layer(t, newSite(t, config))
	// No virtual environment: the host's Python is read-only, and pip must succeed all the same.
	expect(t, ws, `pip install -q --retries 0 --disable-pip-version-check --target deps private; PYTHONPATH=deps python3 -m private`, "installed")
	expectNoMarker(t, ws, "env; grep -rs "+marker+" ~ /tmp")
}

func TestHeadlessChromium(t *testing.T) {
	t.Parallel()
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<html><script>document.write("answer " + 6 * 7)</script>`)
	}))
	defer page.Close()
	config := namespacesConfig(t)
	config.ForwardPorts = []int{page.Listener.Addr().(*net.TCPAddr).Port}
	// Whatever the browser fetches by itself is refused: this sandbox is allowed no host.
	expect(t, open(t, config), `chromium --headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update \
		--screenshot=page.png --dump-dom `+page.URL+` 2>/dev/null | grep -o 'answer 42'; test -s page.png`, "answer 42")
}
