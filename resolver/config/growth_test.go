package config_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/property"
	"github.com/issueresolver/issue-resolver/resolver/config"
)

func loadContent(content string) error {
	_, err := config.Load(func(string) ([]byte, error) { return []byte(content), nil })
	return err
}

func TestCostIsInProportionToTheFile(t *testing.T) {
	parse := func(content string) { _ = loadContent(content) }
	property.Linear(t, parse, []property.Shape{
		{"setup: [&a ", "bbbb", "", ", *a", "]"},
		{"setup: &a [", "~,", "]\n", "check: *a\n"},
		{"setup: &a [", "*a,", "]"},
		{"setup: ", "[", "", "]"},
		{"setup:\n", "- ", "a"},
		{"", "a", ": b"},
		{"", "---\n"},
		{"protected-paths: '", "{a,", "", "}", "'"},
	}...)
	property.Linear(t, parse, property.Shapes(100,
		"setup: ", "protected-paths: ", "deny-commands: ", "a", " ", "\n", "\n- ", "[", "]", "{", "}", ", ", "&a ", "*a",
		"'", `"`, "|\n ", "# ", "! ", "\n---\n", "<<: ", "? ")...)
}

func TestAliasesMayRepeatButNotMultiply(t *testing.T) {
	if err := loadContent("setup: &both [make deps, make generate]\ncheck: *both"); err != nil {
		t.Error(err)
	}
	err := loadContent("setup: [&a " + strings.Repeat("b", 1000) + strings.Repeat(", *a", 1000) + "]")
	if err == nil || !strings.Contains(err.Error(), "aliases") {
		t.Errorf("got %v", err)
	}
}
