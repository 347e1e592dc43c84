package output_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/issueresolver/issue-resolver/agentcore/tool/output"
	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/workspacetest"
	"github.com/issueresolver/issue-resolver/internal/property"
)

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format+"\n", i)
	}
	return text.String()
}

func TestText(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"colours", "\x1b[1;31mred\x1b[0m \x1b]8;;http://link\x1b\\text\x1b]8;;\x07\x1b(B\r\n", "red text"},
		{"progress", " 10%\r 50%\r100%\nnext", "100%\nnext"},
		{"an overwritten error", "1%\rerror: disk\r2%\r3%\n", "error: disk 3%"},
		{"not text", "a\xff\xfe\x00", "a\uFFFD\uFFFD"},
		{"identical", strings.Repeat("again\n", 50), "again\n[48 identical lines]\nagain\n[full output: log]"},
		{"passing", numbered("--- PASS: TestError%d", 50) + "ok demo\n", "--- PASS: TestError0\n[48 passing lines]\n--- PASS: TestError49\nok demo\n[full output: log]"},
		{"similar lines are data", numbered("%d", 50), strings.TrimSpace(numbered("%d", 50))},
		{"pytest's marks", strings.Repeat("..F. [ 5%]\n.... [ 6%]\n", 6), strings.Repeat("..F. [ 5%]\n.... [ 6%]\n", 5) + "..F. [ 5%]\n.... [ 6%]"},
	} {
		if got := output.Text(c.text, "log", output.Options{}); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAVerdictOutranksMentionsOfErrors(t *testing.T) {
	chatter := numbered("level=error retry %d", 5000)
	got := output.Text(chatter+"--- FAIL: TestNeedle\n"+chatter, "", output.Options{})
	if !strings.Contains(got, "--- FAIL: TestNeedle") || !strings.HasSuffix(got, "cut lines mention a failure or an error]") {
		t.Errorf("got %d bytes that end in %q", len(got), got[len(got)-100:])
	}
}

func TestEveryFailureIsKept(t *testing.T) {
	filler := []string{numbered("log line %d", 300), numbered("--- PASS: Test%d", 40), strings.Repeat("wide ", 1000) + "\n", "\n", "\x1b[32mgreen\xff\n"}
	property.Check(t, func(t *rapid.T) {
		var text string
		var failures []string
		for i, part := range rapid.SliceOfN(rapid.SampledFrom(filler), 1, 40).Draw(t, "parts") {
			format := rapid.SampledFrom([]string{"--- FAIL: Test%d.", "a.py::t%d FAILED", "TypeError: %d.", "test t%d ... FAILED"}).Draw(t, "failure")
			failures = append(failures, fmt.Sprintf(format, i))
			text += part + failures[i] + "\n"
		}
		got := strings.Split(output.Text(text, "log", output.Options{}), "\n")
		for _, failure := range failures {
			if !slices.Contains(got, failure) {
				t.Fatalf("%q is gone", failure)
			}
		}
	})
}

func TestAThousandFailuresAreAllShown(t *testing.T) {
	for _, format := range []string{
		"--- FAIL: TestNumber%d (0.00s)", "FAILED tests/test_a.py::test_%d - assert 1 == 2", "./a.go:%d:2: cannot use n as string",
		"[ERROR]   ATest.adds:%d expected:<2> but was:<3>", "TypeError: f%d is not a function",
	} {
		got := strings.Split(output.Text(numbered(format+"\nand what else it printed", 1000), "log", output.Options{}), "\n")
		for failure := range strings.Lines(numbered(format, 1000)) {
			if !slices.Contains(got, strings.TrimSpace(failure)) {
				t.Fatalf("%q is gone", failure)
			}
		}
	}
}

func TestClipKeepsWordsWhole(t *testing.T) {
	const word = "made-up-secret-value"
	for width := 100; width < 200; width++ {
		got := output.Clip(strings.Repeat(word+" ", 50), width)
		if rest := strings.TrimSpace(strings.ReplaceAll(got, word, "")); rest != "[…]" || len(got) > width {
			t.Fatalf("width %d: got %q", width, got)
		}
	}
}

func TestOutputPastTheDiskLimitStillShowsItsEnd(t *testing.T) {
	w := workspacetest.Local(t, workspace.WithOutputLimit(5000))
	result, err := w.Run(t.Context(), workspace.Command{Args: []string{"seq", "100000"}, MaxOutput: 1000})
	if err != nil {
		t.Fatal(err)
	}
	if got := output.Of(t.Context(), w, result, output.Options{}); !strings.Contains(got, "were not searched") || !strings.Contains(got, "\n100000\n") {
		t.Errorf("got %s", got)
	}
}

func TestForScript(t *testing.T) {
	for script, want := range map[string]bool{
		"cat a": true, "cd x && sed -n 1,9p a | nl": true, "sed -i s/a/b/ f && git diff": true, "git -C x show HEAD:f": true,
		"grep -r PASS .": true, "for f in *; do head $f; done": true, "ls | xargs cat": true, "cat f 2>/dev/null": true,
		"go test -v | tail -n 900": false, "cat >f <<END\ncat\nEND\npytest": false, "sed -i s/a/b/ f; make": false,
		"git status; echo; cat a | sort": true, "for f in $(go list); do cat $f; done": true, "pytest >out; cat out": true,
		"git diff --stat; python -m pytest": false, "cat a; go test | tail": false, "cat a | python": false,
		"go test $(cat list)": false, "echo 'unclosed": false, strings.Repeat("(", 1e6): false,
	} {
		if got := output.ForScript(script).Verbatim; got != want {
			t.Errorf("%.50q: got %t", script, got)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("\x1b[31mFAIL\r\xff\n"+numbered("ok %d", 20)+numbered("error %d", 200), false)
	f.Add(strings.Repeat("é", 900)+"\n\n", true)
	f.Fuzz(func(t *testing.T, text string, verbatim bool) {
		const limit, closingNotes = 1000, 100
		got := output.Text(text, "log", output.Options{Limit: limit, Verbatim: verbatim})
		if !utf8.ValidString(got) || strings.ContainsRune(got, 0) || len(got) > limit+closingNotes {
			t.Errorf("got %d bytes: %q", len(got), got)
		}
		if whole := output.Valid(text); verbatim && len(whole) <= limit/2 && got != strings.TrimSuffix(whole, "\n") {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func BenchmarkText(b *testing.B) {
	text := numbered("2027-01-02 12:00:00 INFO request %d served in 3 ms", 100_000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		output.Text(text, "log", output.Options{})
	}
}
