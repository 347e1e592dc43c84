package secret_test

import (
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/internal/property"
)

func TestCostIsInProportionToTheText(t *testing.T) {
	var r secret.Registry
	r.Hide(marker)
	property.Linear(t, func(text string) { r.Mask(text) },
		property.Shapes(50, marker, marker[:12], marker[9:30], "4d41524b45522d", "TUFSS0VS", " ", `\n`, secret.Placeholder)...)
}
