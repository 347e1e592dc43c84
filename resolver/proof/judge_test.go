package proof

import (
	"fmt"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

// ran makes an outcome from words: +a passed, -a failed, ?a was skipped and !a did not import.
// "exit" is a failing status, "slow" a time-out and "unbuilt" a compiler's error.
func ran(t *testing.T, words string) outcome {
	t.Helper()
	o := outcome{Run: Run{Command: "run"}}
	formats := map[byte]string{'+': "ok 1 %s\n", '-': "not ok 1 %s\n", '?': "ok 1 %s # SKIP\n", '!': "not ok 1 %s\nImportError\n"}
	tap := "1..1\n"
	for word := range strings.FieldsSeq(words) {
		switch word {
		case "exit":
			o.ExitCode = 1
		case "slow":
			o.TimedOut = true
		case "unbuilt":
			o.ExitCode, o.console = 1, "COMPILATION ERROR"
		default:
			tap += fmt.Sprintf(formats[word[0]], word[1:])
		}
	}
	if err := o.tests.ReadTAP(strings.NewReader(tap)); err != nil {
		t.Fatal(err)
	}
	o.Failed = len(o.failures())
	if o.Failed > 0 {
		o.ExitCode = 1
	}
	return o
}

func (f finding) String() string {
	var words []string
	if f.problem != nil {
		words = append([]string{string(f.problem.Cause)}, f.problem.Tests...)
	}
	for i, names := range [][]string{f.fixed, f.preexisting, f.flaky} {
		for _, name := range names {
			words = append(words, []string{"fixed:", "old:", "flaky:"}[i]+name)
		}
	}
	for _, flag := range f.flags {
		words = append(words, "flag:"+string(flag.Kind))
	}
	return strings.Join(words, " ")
}

func TestJudgeFix(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ before, again, after, want string }{
		"a fix":                     {"-a +b", "-a +b", "+a +b", "fixed:a"},
		"a fix beside a flaky test": {"-a -b", "-a +b", "+a +b", "fixed:a flaky:b"},
		"a failure by chance":       {"-a", "+a", "+a", "flaky-test a flaky:a"},
		"a test that passes anyway": {"+a", "", "+a", "passes-before a"},
		"another file is broken":    {"+a !b", "", "+a !b", "passes-before a"},
		"a test of new code":        {"!a", "", "+a", "broken-before a"},
		"a build that fails":        {"unbuilt", "", "+a", "broken-before"},
		"an endless loop":           {"slow", "", "+a", "slow-before"},
		"a slow second try":         {"-a", "slow", "+a", "slow-before"},
		"a status with no test":     {"exit", "", "+a", "unnamed-before"},
		"a failure that now skips":  {"-a -b", "-a -b", "+a ?b", "hidden-failure b fixed:a flag:skipped-test"},
		"a failure that is gone":    {"-a -b", "-a -b", "+a", "hidden-failure b fixed:a flag:deleted-test"},
		"a crash hides nothing":     {"-a -b", "-a -b", "+a exit", "fixed:a"},
	} {
		after := ran(t, test.after)
		got := judgeFix(ran(t, test.before), ran(t, test.again), after, after.tests.Named(results.Passed), nil)
		if got.String() != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestJudgeCheck(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		base, firstTry, check string
		flag                  FlagKind
		want                  string
	}{
		"all passes":                      {base: "+a", check: "+a"},
		"a new failure":                   {base: "+a -b", check: "-a -b", want: "check-fails a old:b"},
		"an old failure":                  {base: "+a -b", check: "+a -b", want: "old:b"},
		"a new status":                    {base: "+a", check: "+a exit", want: "check-fails"},
		"each try has another failure":    {base: "+a +b", firstTry: "-a +b", check: "+a -b"},
		"no results on either side":       {base: "exit", check: "exit", want: "check-broken"},
		"nothing imports on either side":  {base: "!a", check: "!a", want: "check-broken old:a"},
		"a mended status":                 {base: "exit", check: ""},
		"a status mended by deleting":     {base: "exit", check: "", flag: DeletedTest, want: "hidden-failure"},
		"a deleted failure":               {base: "+a -b", check: "+a", want: "hidden-failure b flag:deleted-test"},
		"a deleted failure, flagged once": {base: "+a -b", check: "+a", flag: DeletedTest, want: "hidden-failure b"},
	} {
		check := ran(t, test.check)
		check.passedOnce = ran(t, test.firstTry).tests
		if got := judgeCheck(check, ran(t, test.base), []Flag{{Kind: test.flag}}); got.String() != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestFlakyTests(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ first, second, want string }{
		{"-a", "-a", ""},
		{"-a +b", "+a +b", "a"},
		{"-a +b", "+a -b", "a b"},
		{"exit", "", "run"},
		{"exit", "exit", ""},
	} {
		if got := strings.Join(flakyTests(ran(t, test.first), ran(t, test.second)), " "); got != test.want {
			t.Errorf("%q then %q: got %q, want %q", test.first, test.second, got, test.want)
		}
	}
}
