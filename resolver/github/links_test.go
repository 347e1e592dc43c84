package github

import (
	"testing"

	"github.com/issueresolver/issue-resolver/internal/property"
)

func TestFindingLinksCostsInProportionToTheText(t *testing.T) {
	host := must(New(Options{Token: "unused", Endpoints: Endpoints{API: "http://127.0.0.1:1/api/v3"}}))
	client := host.Client(Access{Owner: "acme", Name: "app"})
	property.Linear(t, func(text string) { client.linksIn([]Post{{Body: text}}) }, property.Shapes(20,
		"a", "/", " ", "#1", "[", "](", ")", "<a href=x>", "</a>", "![", client.URL()+"/blob/abcdef1/", "#L1")...)
}
