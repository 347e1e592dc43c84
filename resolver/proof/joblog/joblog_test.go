package joblog_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/issueresolver/issue-resolver/internal/property"
	"github.com/issueresolver/issue-resolver/resolver/proof/joblog"
)

func stamped(lines ...string) string {
	var log strings.Builder
	for _, line := range lines {
		log.WriteString("2026-03-04T05:06:07.1234567Z " + line + "\n")
	}
	return log.String()
}

func step(command string) string {
	return stamped("##[group]Run "+command, "\x1b[36;1m"+command+"\x1b[0m", "shell: /usr/bin/bash -e {0}", "env:", "  NOISE: 1", "##[endgroup]")
}

func passing(count int) string {
	var log strings.Builder
	for i := range count {
		log.WriteString(stamped(fmt.Sprintf("--- PASS: TestReportsError: case_%d (0.00s)", i)))
	}
	return log.String()
}

const exit = "##[error]Process completed with exit code 1."

func failingJob(noise int) string {
	return "\ufeff" + step("npm ci") + stamped("Error: only a warning of a step that passed") +
		step("go test ./...") + passing(noise) +
		stamped("    add_test.go:9: got 3, want 4", "\x1b[31m--- FAIL: TestAdd (0.00s)\x1b[0m") + passing(noise) +
		stamped("10%\r50%\r100%", exit, "Post job cleanup.", "[command]/usr/bin/git version")
}

func TestFailingPart(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		log           string
		want, without []string
	}{
		"a failure far from both ends": {
			failingJob(5000),
			[]string{"Run go test ./...\n", "got 3, want 4\n--- FAIL: TestAdd (0.00s)\n", "lines left out]", "\n100%\nError: Process completed with exit code 1.\n"},
			[]string{"2026-", "\x1b", "NOISE", "npm ci", "warning", "git version", "50%", "##["},
		},
		"two failed steps": {
			step("lint") + stamped("a.go:1: unused", exit) + step("build") + passing(5) + step("test") + passing(900) + stamped("boom", exit),
			[]string{"Run lint", "unused", "Run test", "boom"}, []string{"Run build"},
		},
		"an annotation in a step that passed": {
			step("lint") + stamped("##[error]style") + step("test") + stamped("boom", exit),
			[]string{"boom"}, []string{"style"},
		},
		"an action that fails": {
			stamped("##[group]Run actions/setup-go@v5", "with:", "  token: ***", "##[endgroup]", "##[error]Unable to find Go"),
			[]string{"Run actions/setup-go@v5\nError: Unable to find Go\n"}, []string{"token"},
		},
		"no error": {
			step("test") + passing(900) + stamped("still waiting", "Post job cleanup.", "git version"),
			[]string{"Run test", "still waiting"}, []string{"git version"},
		},
		"an endless line": {
			step("test") + stamped(strings.Repeat("é", 1<<20), "FAIL here", exit),
			[]string{"FAIL here"}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := cut(t, test.log, 4000)
			for _, want := range test.want {
				if !strings.Contains(got, want) {
					t.Errorf("missing %q in:\n%s", want, got)
				}
			}
			for _, unwanted := range test.without {
				if strings.Contains(got, unwanted) {
					t.Errorf("found %q in:\n%s", unwanted, got)
				}
			}
			if windows := cut(t, strings.ReplaceAll(test.log, "\n", "\r\n"), 4000); windows != got {
				t.Errorf("with CRLF:\n%s", windows)
			}
		})
	}
}

func cut(t interface{ Fatalf(string, ...any) }, log string, budget int) string {
	got, err := joblog.FailingPart(strings.NewReader(log), budget)
	if err != nil || len(got) > budget || !utf8.ValidString(got) {
		t.Fatalf("%d bytes for a budget of %d, error %v:\n%q", len(got), budget, err, got)
	}
	return got
}

func TestErrors(t *testing.T) {
	t.Parallel()
	if _, err := joblog.FailingPart(strings.NewReader(""), 0); err == nil {
		t.Error("no budget was accepted")
	}
	if _, err := joblog.FailingPart(iotest.ErrReader(io.ErrUnexpectedEOF), 1000); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestTheLastErrorSurvivesAnyBudget(t *testing.T) {
	t.Parallel()
	pieces := []string{step("a"), step(strings.Repeat("b", 900)), passing(30), stamped("FAIL x"), stamped(exit), stamped(strings.Repeat("ü", 700))}
	property.Check(t, func(t *rapid.T) {
		log := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "log"), "") + stamped("##[error]the end")
		if got := cut(t, log, rapid.IntRange(joblog.MinBudget, 5000).Draw(t, "budget")); !strings.Contains(got, "Error: the end") {
			t.Fatalf("got:\n%s", got)
		}
	})
}

func FuzzFailingPart(f *testing.F) {
	f.Add(failingJob(3), uint16(0))
	f.Fuzz(func(t *testing.T, log string, extra uint16) { cut(t, log, joblog.MinBudget+int(extra)) })
}

func BenchmarkFailingPart50MB(b *testing.B) {
	half := strings.Repeat(stamped("Compiling a dependency with a long name v1.2.3", "Downloaded another one (12 kB at 3 MB/s)"), 170_000)
	log := step("make") + half + stamped("main.c:1:2: error: no") + half + stamped(exit)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		cut(b, log, 16_000)
	}
}
