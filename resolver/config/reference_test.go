package config_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/issueresolver/issue-resolver/resolver/config"
)

var update = flag.Bool("update", false, "write the schema, action.yml and docs/settings.md from Config")

func TestTheSchemaTheActionAndTheReferenceFollowConfig(t *testing.T) {
	var inputs, variables string
	tables := map[bool]string{}
	for _, s := range config.Settings() {
		help, byDefault := s.Help, ""
		if len(s.Choices) > 0 {
			help += " The choices are " + strings.Join(s.Choices, ", ") + "."
		}
		if s.Default != "" {
			byDefault = "`" + s.Default + "`"
		}
		tables[s.Operator] += fmt.Sprintf("| `%s` | %s | %s | %s |\n", s.Name, formOf(s).name, byDefault, help)
		if s.Default != "" {
			help += " Default " + s.Default + "."
		}
		description, _ := yaml.Marshal(help)
		inputs += fmt.Sprintf("  %s:\n    description: %s", s.Name, description)
		variables += fmt.Sprintf("        INPUT_%s: ${{ inputs.%s }}\n", strings.ToUpper(s.Name), s.Name)
	}
	const heading = "| Setting | Form | Default | Meaning |\n|---|---|---|---|\n"
	encoded, _ := json.MarshalIndent(schema(), "", "  ")
	keep(t, "docs/resolver.schema.json", `()(?s:.*)()`, string(encoded)+"\n")
	keep(t, "action.yml", `(  # The settings.*\n)(?s:.*?)(\noutputs:)`, inputs)
	keep(t, "action.yml", `()(?s:        INPUT_LABEL:.*)()`, variables)
	keep(t, "docs/settings.md", `(## For a repository\n\n)(?:\|.*\n)*()`, heading+tables[false])
	keep(t, "docs/settings.md", `(## For the operator\n\n)(?:\|.*\n)*()`, heading+tables[true])
}

// keep compares what lies between a pattern's two groups with want.
func keep(t *testing.T, name, pattern, want string) {
	t.Helper()
	data, err := os.ReadFile("../../" + name)
	at := regexp.MustCompile(pattern).FindSubmatchIndex(data)
	if err != nil || at == nil {
		t.Fatalf("%s has no %s: %v", name, pattern, err)
	}
	if *update {
		if err := os.WriteFile("../../"+name, []byte(string(data[:at[3]])+want+string(data[at[4]:])), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, string(data[at[3]:at[4]])); diff != "" {
		t.Errorf("%s is behind Config; run go test ./resolver/config -update\n%s", name, diff)
	}
}

// form is what the reference calls a type, and the JSON types that a file may give for it.
type form struct {
	name  string
	types []string
}

func formOf(s config.Setting) form {
	switch reflect.Zero(s.Type).Interface().(type) {
	case config.Script:
		return form{"script", []string{"string", "array", "boolean"}}
	case config.Commands:
		return form{"lines", []string{"string", "array"}}
	case []string, []int:
		return form{"list", []string{"string", "array"}}
	case bool:
		return form{"true or false", []string{"boolean"}}
	case int:
		return form{"count", []string{"integer"}}
	case config.Dollars:
		return form{"dollars", []string{"number", "string"}}
	case time.Duration:
		return form{"time", []string{"string", "number"}}
	case string, config.BranchPrefix:
		return form{"text", []string{"string", "number"}}
	}
	panic("no form for " + s.Type.String())
}

func schema() *jsonschema.Schema {
	file := &jsonschema.Schema{
		Schema: "http://json-schema.org/draft-07/schema#", Title: config.File, Types: []string{"object", "null"},
		Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, s := range config.Settings() {
		if s.Operator {
			continue
		}
		property := &jsonschema.Schema{Description: s.Help, Types: append(formOf(s).types, "null")}
		if json.Valid([]byte(s.Default)) {
			property.Default, property.ExclusiveMinimum = json.RawMessage(s.Default), new(0.0)
		} else if s.Default != "" {
			property.Default, _ = json.Marshal(s.Default)
		}
		value := property
		if property.Types[1] == "array" {
			value = &jsonschema.Schema{Type: "string"}
			property.Items = value
		}
		for _, choice := range s.Choices {
			value.Enum = append(value.Enum, choice)
		}
		file.Properties[s.Name], file.PropertyOrder = property, append(file.PropertyOrder, s.Name)
	}
	return file
}

func TestTheSchemaAndTheBotAgreeOnAFile(t *testing.T) {
	resolved, err := schema().Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	page, pageErr := os.ReadFile("../../docs/settings.md")
	if err != nil || pageErr != nil {
		t.Fatal(err, pageErr)
	}
	documented := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1]
	for content, valid := range map[string]bool{
		string(documented): true, "": true, "max-cost: $5\ntimeout: 90\nallow-hosts: a.example\ncheck: false\nbase: 1.2\nsetup:": true,
		"max-cots: 5": false, "sandbox: none": false, "pr-type: redy": false, "max-iterations: 0": false, "max-cost: -1": false,
		"label: [a, b]": false, "setup: {run: make}": false, "allow-hosts: [[a]]": false, "tools: [grep, glob]": true, "tools: [gerp]": false,
	} {
		var value any
		if err := yaml.Unmarshal([]byte(content), &value); err != nil {
			t.Fatal(err)
		}
		_, byBot := load(config.File, content)
		if bySchema := resolved.Validate(value); (bySchema == nil) != valid || (byBot == nil) != valid {
			t.Errorf("%q: the schema says %v, and the bot %v", content, bySchema, byBot)
		}
	}
}
