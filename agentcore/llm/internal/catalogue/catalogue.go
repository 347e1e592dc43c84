// Package catalogue holds the prices and limits of hosted models. The command in
// the folder refresh writes its table.
package catalogue

import (
	"cmp"
	_ "embed" // the table
	"encoding/json"
	"slices"
	"sync"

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

//go:embed models.json
var table []byte

// All returns every model. The caller must not change them.
var All = sync.OnceValue(func() []Model {
	var file struct{ Models []Model }
	if err := json.Unmarshal(table, &file); err != nil {
		panic("the table of models is broken: " + err.Error())
	}
	return file.Models
})

// Makers returns the providers whose own lists stand in for a gateway's.
func Makers() []string {
	return []string{"anthropic", "openai", "gemini", "deepseek", "xai", "zai", "moonshot", "minimax"}
}

// Find returns the model that a provider has under this id, or else the same
// model in its maker's list.
func Find(provider, id string) (Model, bool) {
	candidates := candidatesFor(provider)
	for _, model := range candidates {
		if model.Provider == provider && model.ID == id {
			return model, true
		}
	}
	name := PlainName(id)
	for _, model := range candidates {
		if PlainName(model.ID) == name {
			return model, true
		}
	}
	return Model{}, false
}

// Newest returns the newest model with a price in the family that id belongs to.
func Newest(provider, id string) (newest Model, found bool) {
	wanted, _ := family(id)
	var highest float64
	for _, model := range candidatesFor(provider) {
		name, version := family(model.ID)
		if name == wanted && model.Price.Input > 0 && (!found || version > highest) {
			newest, highest = model, version
			found = true
		}
	}
	return newest, found
}

// candidatesFor puts the provider's own models first, and among them the dearest,
// since a cloud lists one model at a price for each region.
func candidatesFor(provider string) []Model {
	var own, others []Model
	makers := Makers()
	for _, model := range All() {
		if model.Provider == provider {
			own = append(own, model)
		} else if slices.Contains(makers, model.Provider) {
			others = append(others, model)
		}
	}
	slices.SortStableFunc(own, func(a, b Model) int { return cmp.Compare(b.Price.Input, a.Price.Input) })
	return append(own, others...)
}
