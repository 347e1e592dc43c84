package trigger

import (
	"slices"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/property"
)

func TestCostIsInProportionToTheComment(t *testing.T) {
	rules := Rules{Names: []string{"@bot"}}.withDefaults()
	read := func(body string) {
		_, _ = rules.commandIn(body, true)
		_, _ = ParseTarget(body)
	}
	property.Linear(t, read, property.Shape{"/resolver\n\n", "|a", "\n", "|-", "\n", "x\n"})
	property.Linear(t, read, property.Shapes(100,
		"/resolver", "\n/resolver ", " @bot", "[bot]", "stop", "review", " please", ".", " ", "\n", "> ", "`", "<!--", "a")...)
}

func TestTheSenderIsNamedBeforeAnyTextIsParsed(t *testing.T) {
	body := "/resolver\n\n" + strings.Repeat("- a\n", 5000)
	for event, fields := range map[string]object{
		"issues.opened":                       {"issue": issue(object{"body": body})},
		"issue_comment.created":               commentEvent(body, nil),
		"pull_request_review.submitted":       reviewEvent("commented", body, pull("topic", home)),
		"pull_request_review_comment.created": inlineEvent(1, body),
	} {
		name, data := delivery(t, event, fields)
		allocations := testing.AllocsPerRun(1, func() {
			if _, err := Origin(name, data); err != nil || CommandSender(name, data, Rules{}) != "maria" {
				t.Errorf("%s: no sender, or %v", event, err)
			}
		})
		if allocations > 500 {
			t.Errorf("%s: %v allocations, as if the list's items had been read", event, allocations)
		}
		if sender := CommandSender(name, data, Rules{Command: "/other"}); sender != "" {
			t.Errorf("%s: a text without the command needs no check of %s", event, sender)
		}
	}
}

func TestEventsListsWhatIsAnswered(t *testing.T) {
	for _, action := range []string{"created", "edited", "deleted"} {
		_, err := decide(t, "issue_comment."+action, commentEvent("/resolver", nil))
		if listed := slices.Contains(Events()["issue_comment"], action); listed != (err == nil) {
			t.Errorf("%s: listed is %v, and the error %v", action, listed, err)
		}
	}
}
