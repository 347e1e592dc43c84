package provider

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/catalogue"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

func wantCurrent(t *testing.T, where, provider, id string) {
	t.Helper()
	listed, found := catalogue.Find(provider, id)
	if !found || listed.Price.Input == 0 {
		t.Errorf("%s names %s, which the table lacks", where, id)
	}
	if listed.Retires != "" && listed.Retires <= time.Now().Format(time.DateOnly) {
		t.Errorf("%s names %s, which was retired on %s", where, id, listed.Retires)
	}
}

func TestEveryDefaultModelIsCurrent(t *testing.T) {
	wantCurrent(t, "an error", "anthropic", exampleModel)
	for _, known := range hosts {
		if known.model != "" {
			wantCurrent(t, "the default of "+known.name, known.name, known.model)
		}
	}
}

func TestEveryModelInTheManualAndTheExamplesIsCurrent(t *testing.T) {
	root := os.DirFS("../../..")
	named := regexp.MustCompile(`\b(claude-[a-z]+|gpt|gemini|grok|glm)-\d[\w.-]*\w`)
	count := 0
	for _, top := range []string{"README.md", "action.yml", "docs", "examples", ".github"} {
		err := fs.WalkDir(root, top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(root, path)
			for _, id := range named.FindAllString(string(content), -1) {
				wantCurrent(t, path, "", id)
				count++
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if count == 0 {
		t.Error("no name was found")
	}
}

func TestEveryListedModelOpensAndNoTokenOfItIsFree(t *testing.T) {
	var all []catalogue.Model
	for _, known := range hosts {
		all = append(all, catalogue.Of(known.name)...)
	}
	if len(all) < 500 {
		t.Fatalf("only %d models were read", len(all))
	}
	for _, listed := range all {
		spec := llm.Spec{Model: listed.Provider + "/" + listed.ID, APIKey: "k", Region: "r", Project: "p"}
		p, err := resolve(spec, nil, variables("AZURE_API_BASE=https://r.test"))
		if err != nil || !p.onCloud() && !strings.HasPrefix(p.address(), "https://") {
			t.Fatalf("%s: %q, %v", spec.Model, p.address(), err)
		}
		got := describe(p, wire.Description{})
		if price := got.Price; min(price.Input, price.CacheRead, price.CacheWrite, price.Output) <= 0 ||
			got.PriceAssumed != (listed.Price.Input == 0) || (got.effort == "") != (len(listed.Efforts) == 0) {
			t.Errorf("%s: %+v", spec.Model, got)
		}
	}
}
