package repomap_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/issueresolver/issue-resolver/resolver/briefing/repomap"
)

func tree() fstest.MapFS {
	var long strings.Builder
	for line := 1; line <= 900; line++ {
		fmt.Fprintln(&long, "line", line)
	}
	files := fstest.MapFS{"small.py": {Data: []byte("x = 1\n")}, "logo.png": {Data: []byte("\x89PNG\x00")}}
	for _, path := range []string{"src/app/util.py", "src/app/main.py", "tests/util.py", "web/a.js", "src/main/java/org/Shop.java", "vendor/x/x.go", "vendor/y/y.go"} {
		files[path] = &fstest.MapFile{Data: []byte(long.String())}
	}
	return files
}

func TestTheOutline(t *testing.T) {
	want := `./: src/(3) tests/(1) vendor/(2) web/(1) logo.png small.py
src/: app/(2) main/java/org/(1)
src/app/: main.py util.py
src/main/java/org/: Shop.java
tests/: util.py
web/: a.js`
	if got := repomap.Of(tree(), "").Outline; got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestWhatTextsPointAt(t *testing.T) {
	for text, want := range map[string]string{
		"Traceback (most recent call last):\n File \"/venv/site-packages/app/main.py\", line 20, in a\n File \"/venv/site-packages/app/util.py\", line 100, in b": "src/app/util.py:85-115 src/app/main.py:5-35",
		"at org.Shop.buy(Shop.java:890)":                    "src/main/java/org/Shop.java:875-900",
		`at f (C:\work\web\a.js:3:7), at g (web/a.js:9:1)`:  "web/a.js:1-18",
		"https://github.com/a/b/blob/1f/tests/util.py#L50.": "tests/util.py:35-65",
		"See `small.py`, small.py:1 and logo.png.":          "small.py:1-1",
		"util.py:5 is ambiguous":                            "",
		"/usr/lib/python3/other/main.py:5 is not ours":      "",
		"web/a.js is long, and has no line web/a.js:5000":   "",
	} {
		var got []string
		for _, excerpt := range repomap.Of(tree(), text).Excerpts {
			got = append(got, fmt.Sprintf("%s:%d-%d", excerpt.Path, excerpt.First, excerpt.Last))
			if !excerpt.Whole && !strings.HasPrefix(excerpt.Text, fmt.Sprintf("line %d\n", excerpt.First)) {
				t.Errorf("%+v", excerpt)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAFileFromWindowsIsQuotedAsAnyOther(t *testing.T) {
	files := fstest.MapFS{"a.cs": {Data: []byte("\ufeffone\r\ntwo\r\n")}}
	if got := repomap.Of(files, "a.cs:1").Excerpts; len(got) != 1 || got[0].Text != "one\ntwo" {
		t.Errorf("%#v", got)
	}
}

func TestAnyTreeFitsTheBudget(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	for range 20 {
		files, text := fstest.MapFS{}, ""
		for i := range random.IntN(400) {
			path := fmt.Sprintf("%sfile%d.go", strings.Repeat(fmt.Sprintf("folder%d/", random.IntN(30)), random.IntN(4)), i)
			files[path] = &fstest.MapFile{Data: []byte(strings.Repeat(strings.Repeat("x", random.IntN(300))+"\n", random.IntN(80)))}
			text += fmt.Sprintf("%s:%d\n", path, random.IntN(60))
		}
		got, quoted := repomap.Of(files, text), 0
		for _, excerpt := range got.Excerpts {
			quoted += len(excerpt.Text)
		}
		if len(got.Outline) > 2500 || quoted > 8000 || !strings.HasPrefix(got.Outline, "./:") {
			t.Fatalf("%d bytes of outline and %d of code", len(got.Outline), quoted)
		}
	}
}

func BenchmarkGoSource(b *testing.B) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	source := os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))
	for b.Loop() {
		repomap.Of(source, strings.Repeat("panic at /usr/local/go/src/net/http/server.go:2100 +0x1d\n", 2000))
	}
}
