// Package prompts holds the texts that are written for a model to read.
package prompts

import (
	"embed"
	"fmt"
	"strings"
	"sync"
	"text/template"
)

//go:embed */*.md
var files embed.FS

// parsed holds each template from its first use on; most runs need only a few.
var parsed sync.Map

// Render fills in the template with this name, such as "agent/system". The
// templates are part of the program, so a wrong name or field is a panic. One
// takes in another with {{render "name" .}}.
func Render(name string, data any) string {
	cached, ok := parsed.Load(name)
	if !ok {
		source, err := files.ReadFile(name + ".md")
		if err != nil {
			panic(err)
		}
		functions := template.FuncMap{"join": strings.Join, "render": Render}
		empty := template.New(name).Option("missingkey=error").Funcs(functions)
		cached, _ = parsed.LoadOrStore(name, template.Must(empty.Parse(string(source))))
	}
	var text strings.Builder
	if err := cached.(*template.Template).Execute(&text, data); err != nil {
		panic(fmt.Errorf("prompt %s: %w", name, err))
	}
	return strings.TrimSpace(text.String())
}
