package trigger

import (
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
