package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
)

// Setting describes one field of Config.
type Setting struct {
	Name, Help, Default string
	Choices             []string
	// Operator says that a repository's file cannot set it.
	Operator bool
	Type     reflect.Type
	field    int
	// most bounds a count, unless it is zero.
	most int
}

// Variable returns the environment variable that holds the setting.
func (s Setting) Variable() string {
	return "RESOLVER_" + strings.ToUpper(strings.ReplaceAll(s.Name, "-", "_"))
}

// Settings lists the settings in the order of Config.
func Settings() []Setting { return slices.Clone(settings()) }

var settings = sync.OnceValue(func() []Setting {
	var list []Setting
	for field := range reflect.TypeFor[Config]().Fields() {
		_, operator := field.Tag.Lookup("operator")
		most, _ := strconv.Atoi(field.Tag.Get("most")) // few have one
		list = append(list, Setting{
			Name: field.Tag.Get("name"), Help: field.Tag.Get("help"), Default: field.Tag.Get("default"),
			Choices:  strings.FieldsFunc(field.Tag.Get("choices"), func(r rune) bool { return r == ',' }),
			Operator: operator, Type: field.Type, field: field.Index[0], most: most,
		})
	}
	return list
})

// lookup finds a setting however its words are joined and capitalised.
func lookup(name string) (Setting, error) {
	letters := strings.NewReplacer("-", "", "_", "", " ", "").Replace
	wanted := strings.ToLower(letters(name))
	distance := func(s Setting) int { return levenshtein.ComputeDistance(letters(s.Name), wanted) }
	nearest := slices.MinFunc(settings(), func(a, b Setting) int { return distance(a) - distance(b) })
	switch {
	case distance(nearest) == 0:
		return nearest, nil
	case strings.HasPrefix(wanted, "llm") || strings.HasPrefix(wanted, "github") || wanted == "model":
		return Setting{}, fmt.Errorf("%q is not a setting: models and credentials belong to the workflow or the server", name)
	}
	return Setting{}, fmt.Errorf("%q is not a setting; the nearest is %q", name, nearest.Name)
}
