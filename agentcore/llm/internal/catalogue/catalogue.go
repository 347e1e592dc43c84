// Package catalogue holds the prices and limits of hosted models. The command in
// the folder refresh writes its table.
package catalogue

import (
	"cmp"
	_ "embed" // the table
	"encoding/json"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// Model is what is known of one provider's model. A zero field is unknown.
type Model struct {
	Provider   string    `json:"provider"`
	ID         string    `json:"id"`
	Price      llm.Price `json:"price,omitzero"`
	Window     int       `json:"window,omitempty"`
	MaxOutput  int       `json:"max_output,omitempty"`
	SeesImages bool      `json:"sees_images,omitempty"`
	// Efforts lists the levels of a model that reasons, lowest first.
	Efforts []string `json:"efforts,omitempty"`
	// Retires is the day, as YYYY-MM-DD, from which the model may be gone.
	Retires string `json:"retires,omitempty"`
}

// table has one model a line, so that a program decodes only the few that it needs.
//
//go:embed models.json
var table string

// makers are the providers whose own lists stand in for a gateway's.
var makers = []string{"anthropic", "openai", "gemini", "deepseek", "xai", "zai", "moonshot", "minimax"}

// Of returns a provider's models, the dearest first, since a cloud lists one model
// at a price for each region.
func Of(provider string) (models []Model) {
	start := `{"provider":"` + provider + `",`
	for line := range strings.Lines(table) {
		if !strings.HasPrefix(line, start) {
			continue
		}
		var model Model
		if err := json.Unmarshal([]byte(strings.TrimRight(line, ",\r\n")), &model); err != nil {
			panic("the table of models is broken: " + err.Error())
		}
		models = append(models, model)
	}
	slices.SortStableFunc(models, func(a, b Model) int { return cmp.Compare(b.Price.Input, a.Price.Input) })
	return models
}

// Find returns the model that a provider has under this id, or else the same
// model in its maker's list.
func Find(provider, id string) (Model, bool) {
	name := PlainName(id)
	for _, lister := range append([]string{provider}, makers...) {
		models := Of(lister)
		i := slices.IndexFunc(models, func(model Model) bool { return model.ID == id })
		if i < 0 {
			i = slices.IndexFunc(models, func(model Model) bool { return PlainName(model.ID) == name })
		}
		if i >= 0 {
			return models[i], true
		}
	}
	return Model{}, false
}

// Newest returns the newest model with a price in the family that id belongs to.
func Newest(provider, id string) (newest Model, found bool) {
	wanted, _ := family(id)
	var highest float64
	for _, lister := range append([]string{provider}, makers...) {
		for _, model := range Of(lister) {
			name, version := family(model.ID)
			if name == wanted && model.Price.Input > 0 && (!found || version > highest) {
				newest, highest = model, version
				found = true
			}
		}
	}
	return newest, found
}
