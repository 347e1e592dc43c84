package report_test

import (
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/internal/property"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/proof"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

// pageOf returns a page's body, with its entities decoded.
func pageOf(t *testing.T, run *report.Run) string {
	t.Helper()
	var page strings.Builder
	if err := run.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	_, body, _ := strings.Cut(page.String(), "<body>")
	return html.UnescapeString(body)
}

func inOrder(t *testing.T, page string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		_, rest, found := strings.Cut(page, part)
		if !found {
			t.Fatalf("%q is missing from:\n%s", part, text.Middle(page, 6000))
		}
		page = rest
	}
}

func TestThePageWarnsOfAllThatThePullRequestDoes(t *testing.T) {
	held := []screen.Omission{{Path: "CODEOWNERS", Reason: screen.ReasonProtected}}
	clean := record.Proof{Report: proof.Report{Verdict: proof.Proven}}
	flagged := clean
	flagged.Flags = []proof.Flag{{Path: "a_test.go", Detail: "TestMode was deleted"}}
	whole := report.Run{Proof: &flagged, Change: record.Change{HeldBack: held}}
	description := whole.PullRequestBody("", report.Description{Draft: true})
	for kind, facts := range map[record.Kind][]any{
		record.Opened:  {whole.Change, flagged},
		record.Updated: {clean, record.PullHeldBack(held), record.PullProof(flagged)},
	} {
		run := report.Summarize(logOf(opening, facts, []any{record.Outcome{Kind: kind, Proof: proof.Proven}}))
		if inOrder(t, description, run.Warnings()...); len(run.Warnings()) != 3 {
			t.Errorf("%s: %q", kind, run.Warnings())
		}
		inOrder(t, pageOf(t, run), `"badge caution">`+string(kind)+" · proven", "3 warnings",
			"alters existing tests", "<code>a_test.go</code>: TestMode was deleted", "Held back <code>CODEOWNERS</code>")
	}
	inOrder(t, pageOf(t, report.Summarize(logOf(opening, changed, proven))), `"badge good">opened · proven`)
}

func TestTheProofOpensAtTheFailureThatMatters(t *testing.T) {
	inOrder(t, pageOf(t, report.Summarize(logOf(opening, changed, proven))), "<h2>Proof", "has no new failure.",
		"Before, with the new tests", "<details open><summary>Output before the change</summary><pre>got 3, want 2.5", "After", "212 passed")
	broken := record.Proof{Report: proof.Report{
		Verdict: proof.Failing, Problem: &proof.Problem{Cause: proof.CheckFails, Command: "make", Output: "new failure"},
		Runs: []proof.Run{
			{Stage: proof.Check, Command: "make", Failed: 2, Output: "old failure, new failure"},
			{Stage: proof.Base, Command: "make", Failed: 1, Output: "old failure"},
		},
	}}
	inOrder(t, pageOf(t, report.Summarize(logOf([]any{broken}))),
		"<details><summary>Output before the change</summary><pre>old failure<", "<details open><summary>Output after the change</summary><pre>new failure<")
}

func TestEditsAreDiffsAndAnswersAreProse(t *testing.T) {
	edit, _ := json.Marshal(map[string]any{"path": "a.go", "edits": []map[string]string{{"old": "same\n\"old\"", "new": "same\n\"new\""}}})
	page := pageOf(t, report.Summarize(logOf(opening, []any{
		call("edit", string(edit)), call("write", `{"path":"b.go","content":"one\n\"two\""}`), call("edit", `{"path":`),
		event.Reply{Message: llm.Message{Text: "It is **odd**."}},
		record.Outcome{Kind: record.Answered, Message: "- `a`\n\n![b](https://example.com/b.png)"},
	})))
	inOrder(t, page, "<li><code>a</code></li>", `<a href="https://example.com/b.png"`,
		`<span> same</span><span class="removed">-"old"</span><span class="added">+"new"</span>`, "<pre>one\n\"two\"</pre>",
		`<pre>{"path":</pre>`, "<strong>odd</strong>")
}

func section(path, header, lines string) string {
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\n%[2]s\n%[3]s", path, strings.ReplaceAll(header, "PATH", path), lines)
}

func added(path string, lines ...string) string {
	header := fmt.Sprintf("new file mode 100644\n--- /dev/null\n+++ b/PATH\n@@ -0,0 +1,%d @@", len(lines))
	return section(path, header, "+"+strings.Join(lines, "\n+")+"\n")
}

func TestALargeFileHidesNoOtherFilesDiff(t *testing.T) {
	patch := added("a.lock", slices.Repeat([]string{"a line of the lock file"}, 50_000)...) +
		section("b.go", "--- a/PATH\n+++ b/PATH\n@@ -7,2 +9,2 @@ func b()", " kept\n--- a comment\n+++ a sum\n") +
		added("new.go", "1", "2", "three") +
		section("old.go", "deleted file mode 100644\n--- a/PATH\n+++ /dev/null\n@@ -1,3 +0,0 @@", "-1\n-2\n-3\n")
	run := report.Summarize(logOf([]any{record.Change{Patch: text.Start(patch, 256<<10), Files: []git.FileChange{
		{Path: "a.lock", Status: git.Added, Added: 50_000}, {Path: "b.go", Status: git.Modified, Added: 1, Removed: 1},
		{Path: "new.go", OldPath: "old.go", Status: git.Renamed, Added: 1, Removed: 1},
	}}}))
	run.CompletePatch([]byte(added("another.go", "of another run")))
	inOrder(t, pageOf(t, run), "3 changed files", "a.lock", "a line of", "b.go", "patch has 2 more changed lines", "old.go → new.go")

	run.CompletePatch([]byte(patch))
	page := pageOf(t, run)
	inOrder(t, page, "a.lock", "patch has 40010 more changed lines",
		`b.go" open>`, `"removed" data-line="8">--- a comment`, `"added" data-line="10">+++ a sum`,
		"old.go → new.go", `data-line="2"> 2<`, ">-3<", ">+three<")
	if len(page) > 1<<20 || strings.Count(page, "more changed line") != 1 {
		t.Errorf("the page has %d bytes, and ends in %s", len(page), page[len(page)-2000:])
	}
}

func TestReadingAPatchCostsInProportionToIt(t *testing.T) {
	read := func(patch string) {
		files := []git.FileChange{{Path: "a"}, {Path: "b", OldPath: "a", Status: git.Renamed, Added: 1}}
		report.Page{Run: &report.Run{Change: record.Change{Patch: patch, Files: files}}}.Diff()
	}
	property.Linear(t, read, property.Shapes(30, "diff --git a/a b/a\n", "--- a/a\n+++ b/a\n", "@@ -0,0 +1 @@\n", "+", "\n", "a")...)
}

func TestAVeryLongLogKeepsItsStartAndItsEnd(t *testing.T) {
	var work []any
	for i := range 2500 {
		arguments := fmt.Sprintf(`{"command":"step %d."}`, i)
		work = append(work, call("bash", arguments), event.Observation{CallID: arguments, Text: "first" + strings.Repeat(".", 4000) + "last"})
	}
	page := pageOf(t, report.Summarize(logOf(work)))
	inOrder(t, page, "step 199.", "first..", "..last", "only in the log", "500 more steps", "step 700.", "step 2499.")
	if steps := len(regexp.MustCompile(`bash step`).FindAllString(page, -1)); len(page) > 3<<20 || steps != 2000 {
		t.Errorf("the page has %d bytes and %d steps", len(page), steps)
	}
}

func TestALogOfVersion1HasAPage(t *testing.T) {
	events, err := event.ReadFile("../../agentcore/event/testdata/v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	inOrder(t, pageOf(t, report.Summarize(events)), "to the model: proof", `<pre>["word"]</pre>`, "Condensed the history", "paused: word")
}
