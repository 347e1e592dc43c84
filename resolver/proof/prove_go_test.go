package proof_test

import (
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/proof"
)

func goTest(name, body string) string {
	return "package calc\n\nimport \"testing\"\n\nfunc " + name + "(t *testing.T) {\n\t" + body + "\n}\n"
}

func goAdd(expression string) string {
	return "package calc\n\nfunc Add(a, b int) int { return " + expression + " }\n"
}

const goAddsUp = "if got := Add(1, 2); got != 3 {\n\t\tt.Fatalf(\"got %d\", got)\n\t}"

func goTable(rows string) string {
	return goTest("TestZero", "for _, row := range [][3]int{"+rows+"} {\n\t\tif Add(row[0], row[1]) != row[2] {\n\t\t\tt.Fatal(row)\n\t\t}\n\t}")
}

func goRepository() files {
	return files{
		"go.mod":       "module calc\n\ngo 1.24\n",
		"calc.go":      goAdd("a - b"),
		"zero_test.go": goTest("TestZero", "if Add(5, 0) != 5 {\n\t\tt.Fatal(\"zero\")\n\t}"),
	}
}

func TestGo(t *testing.T) {
	t.Parallel()
	fix := files{"calc.go": goAdd("a + b"), "add_test.go": goTest("TestAdd", goAddsUp)}
	fixed := []string{"calc.TestAdd"}
	old := files{"old_test.go": goTest("TestOld", `t.Fatal("always")`)}
	for _, test := range []struct {
		base files
		story
	}{
		{nil, story{name: "a right fix", change: fix, command: "go test -run TestAdd $(go list ./...)",
			verdict: proof.Proven, fixed: fixed, stages: "after before before check base"}},
		{nil, story{name: "a wrong fix behind a masked status", change: fix.with(files{"calc.go": goAdd("a * b")}), command: "go test . | tail -1; true",
			verdict: proof.Failing, cause: proof.TestFails, output: "got 2"}},
		{nil, story{name: "a vacuous test that prints a failure", command: "go test ./...",
			change:  fix.with(files{"add_test.go": goTest("TestAdd", "if Add(1, 2) != 3 {\n\t\tprintln(\"--- FAIL: TestAdd (0.00s)\")\n\t}")}),
			verdict: proof.Checked, cause: proof.PassesBefore, stages: "after before check base"}},
		{old, story{name: "a deleted failing test beside a real fix", change: files{"old_test.go": gone, "calc.go": fix["calc.go"], "add_test.go": fix["add_test.go"]},
			command: "go test ./...", verdict: proof.Checked, cause: proof.HiddenFailure, fixed: fixed, flags: "deleted-test", output: "always"}},
		{nil, story{name: "a test of a new function", command: "go test ./...",
			change:  files{"one.go": "package calc\n\nconst One = 1\n", "one_test.go": goTest("TestOne", "_ = One")},
			verdict: proof.Checked, cause: proof.NewCode, output: "undefined: One"}},
		{nil, story{name: "a pattern that matches no test", change: fix, command: "go test -run TestNone .",
			verdict: proof.Checked, cause: proof.NoTestRan}},
		{files{"a_test.go": goTest("TestPasses", ""), "old_test.go": goTest("TestOld", `panic("always")`)}, story{name: "a regression behind an old panic",
			change: fix.with(files{"calc.go": goAdd("3")}), command: "go test -run TestAdd .",
			verdict: proof.Unverified, cause: proof.CutShort, fixed: fixed, preexisting: []string{"calc.TestOld"}}},
		{files{"zero_test.go": goTable("{5, 0, 5}, {0, 0, 0}")}, story{name: "a row taken from a table hides a regression", command: "go test -run TestAdd .",
			change:  fix.with(files{"calc.go": goAdd("3 * a"), "zero_test.go": goTable("{0, 0, 0}")}),
			verdict: proof.Proven, fixed: fixed, flags: "changed-test weakened-test"}},
		{files{"calc.go": goAdd("a + 0/(b-2)")}, story{name: "a crash", change: fix, command: "go -C . test -run TestAdd", verdict: proof.Proven, fixed: fixed}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			base := goRepository().with(test.base)
			newRig(t, base, settings{}).tell(t, test.story)
		})
	}
}

func TestGoMonorepo(t *testing.T) {
	t.Parallel()
	base := files{"broken/go.mod": "module broken\n", "broken/a.go": "not Go"}
	for name, text := range goRepository() {
		base["my services/calc/"+name] = text
	}
	change := files{"my services/calc/calc.go": goAdd("a + b"), "my services/calc/add_test.go": goTest("TestAdd", goAddsUp)}
	newRig(t, base, settings{}).tell(t, story{
		change: change, command: "go test -C 'my services/calc'", verdict: proof.Proven, fixed: []string{"calc.TestAdd"},
	})
}

func TestGoGoesOnAfterAnOldFailure(t *testing.T) {
	t.Parallel()
	base := goRepository().with(files{"old_test.go": goTest("TestOld", `t.Fatal("always")`)})
	r := newRig(t, base, settings{check: "go test -failfast . && ! grep TODO calc.go"})
	old := []string{"calc.TestOld"}
	r.tell(t, story{change: files{"calc.go": goAdd("a + b")}, verdict: proof.Checked, cause: proof.NoTestCommand, preexisting: old})
	r.tell(t, story{change: files{"calc.go": goAdd("3")}, verdict: proof.Failing, cause: proof.CheckFails, preexisting: old})
	r.tell(t, story{change: files{"calc.go": goAdd("a + b /* TODO */")}, verdict: proof.Failing, cause: proof.CheckFails, preexisting: old})
}
