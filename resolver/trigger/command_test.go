package trigger

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

var named = Rules{Names: []string{"@acme-bot"}}.withDefaults()

var commands = []struct {
	body        string
	kind        Kind
	instruction string
}{
	{"/resolver", Fix, ""},
	{"\uFEFF  /RESOLVER: use `a`\r\nand b\r\n", Fix, "use `a`\r\nand b"},
	{"> quoted\n\nThanks.\n/resolver go on <!-- hidden -->", Fix, "go on"},
	{"/resolver Stop!", Stop, ""},
	{"/resolver stop now, wrong approach", Stop, ""},
	{"/resolver stop logging passwords", Fix, "stop logging passwords"},
	{"/resolver stop the crash", Fix, "stop the crash"},
	{"/resolver REVIEW the locking", Review, "the locking"},
	{"/resolver reviewers want tests", Fix, "reviewers want tests"},
	{"/resolver Plan.", Plan, ""},
	{"/resolver plan the migration\nto v2", Plan, "plan the migration\nto v2"},
	{"/resolver plan: keep the API", Plan, "plan: keep the API"},
	{"/resolver plan\nKeep the API.", Plan, "plan\nKeep the API."},
	{"/resolver plan first, please", Plan, "plan first, please"},
	{"/resolver plan selection is broken, fix it", Fix, "plan selection is broken, fix it"},
	{"/resolver Plan is nil for new users", Fix, "Plan is nil for new users"},
	{"/resolver planning is broken", Fix, "planning is broken"},
	{"/resolver follow the plan", Fix, "follow the plan"},
	{"/resolver help", Help, ""},
	{"/resolver --help", Help, ""},
	{"@acme-bot Help me, please!", Help, ""},
	{"/resolver help me fix the parser", Fix, "help me fix the parser"},
	{"/resolver help, CI is red", Fix, "help, CI is red"},
	{"@Acme-Bot, fix it", Fix, "fix it"},
	{"@acme-bot[bot] review", Review, ""},
	{"Could @acme-bot add a test?", Fix, "Could @acme-bot add a test?"},

	{body: "try /resolver here"},
	{body: "/resolvers"},
	{body: "/resolver/config.go is wrong"},
	{body: "/resolver.yml"},
	{body: "@acme-bot-2 and me@acme-bot"},
	{body: "> /resolver"},
	{body: "> a quote that goes\n/resolver"},
	{body: "- > @acme-bot"},
	{body: "`/resolver`"},
	{body: "`a` /resolver"},
	{body: "`a\n/resolver b`"},
	{body: "```\n/resolver\n```"},
	{body: "~~~\n/resolver"},
	{body: "    /resolver"},
	{body: "<!--\n/resolver\n-->"},
	{body: "a <!--\n/resolver\n-->"},
	{body: "<div><!--\n\n/resolver\n\n<b>"},
	{body: "<blockquote>\n\n/resolver\n\n</blockquote>"},
	{body: "see <code> @acme-bot </code>"},
}

func TestCommands(t *testing.T) {
	for _, c := range commands {
		got, err := named.commandIn(c.body, true)
		if got.Kind != c.kind || got.Instruction != c.instruction || (err != nil) != (c.kind == "") {
			t.Errorf("%q gave %q, %q, %v", c.body, got.Kind, got.Instruction, err)
		}
	}
	if got, _ := named.commandIn("/resolver review the parser and fix it", false); got.Kind != Fix {
		t.Errorf("on an issue, a sentence that starts with review gave %q", got.Kind)
	}
}

func FuzzCommand(f *testing.F) {
	for _, c := range commands {
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if got, err := named.commandIn(body, true); (err == nil) != (got.Kind != "") {
			t.Errorf("got %+v, %v", got, err)
		}
		for _, inert := range []string{
			"> " + strings.NewReplacer("\n", "\n> ", "\r", "\r> ").Replace(body),
			markdown.Block("", body),
			"see " + markdown.Code(body),
			"<!-- " + strings.ReplaceAll(body, ">", "") + " -->",
		} {
			if got, err := named.commandIn(inert, true); err == nil {
				t.Errorf("%q started %+v", inert, got)
			}
		}
	})
}
