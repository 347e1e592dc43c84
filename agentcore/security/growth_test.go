package security_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/internal/property"
)

func TestCostIsInProportionToTheCommand(t *testing.T) {
	analyzer, err := security.NewStrict(security.Rules{})
	if err != nil {
		t.Fatal(err)
	}
	assess := func(command string) { analyzer.Assess(security.Action{Command: command}) }
	property.Linear(t, assess, []property.Shape{
		{"", "echo a && ", "true"},
		{"", "echo a | ", "cat"},
		{"", "echo a >>f;"},
		{"", "( ", "a", " )"},
		{"echo ", "$(", "a", ")"},
		{"echo ", "${a:-", "a", "}"},
		{"echo $((", "(", "1", ")", "))"},
		{"echo ", "{a,", "b", "}"},
		{"echo ", "{a,b}"},
		{"echo ", "{"},
		{"echo aaaa", " >>f"},
		{"echo ", "a''"},
		{"a=(", "b ", ")"},
		{"", "a=$a$a;"},
		{"a=", "b", "; echo ${a##", "*b", "c}"},
		{"a=", "b", "; echo ${a%", "*b", "c}"},
		{"a=", "b", "; echo ${a//", "?", "c/d}"},
		{"", "env ", "a"},
		{"", "cd a;"},
		{"touch ", "a/"},
		{"cp ", "a ", "", "b/"},
		{"cat <<E\n", "$a\n", "E"},
		{"echo ", "a", " ", ">f "},
		{"for a in ", "b ", "; do ", "c;", "done"},
		{"find ", "a ", "", "-delete "},
		{"f() { ", "a;", "}; ", "f;"},
	}...)
	property.Linear(t, assess, property.Shapes(60,
		"a", " ", " ", ";", "\n", "|", "&&", "echo a", "cat ", "touch ", "eval ", "xargs ", "sh -c ", "cd a", "a=", "$a",
		"/", "*", ">a", ">>a", "<<<a", "'a'", `"$a"`, "$(a)", "`a`", "{a,b}", "{", "}", "(", ")", "-a", `\`)...)
}

func TestALongCommandThatExpandsLittleIsFollowed(t *testing.T) {
	analyzer, err := security.NewStrict(security.Rules{})
	if err != nil {
		t.Fatal(err)
	}
	command := strings.Repeat("echo 'echo one more line of a generated script' >> run.sh\n", 3000)
	if got := analyzer.Assess(security.Action{Command: command + "echo git push >> run.sh"}); got.Risk != security.Medium {
		t.Errorf("writing the script: %+v", got)
	}
}
