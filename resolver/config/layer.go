package config

import (
	"fmt"
	"reflect"
	"strings"
)

// Layer holds the settings that one source gives. The zero Layer gives none.
type Layer struct {
	values map[string]any
}

// Set reads a setting from text, or a list from several texts. An empty text
// sets nothing, so that an unused Action input does not hide the file.
func (l *Layer) Set(name string, texts ...string) error {
	setting, err := lookup(name)
	if err != nil || strings.TrimSpace(strings.Join(texts, "")) == "" {
		return err
	}
	value, err := setting.parse(texts)
	if err != nil {
		return err
	}
	if l.values == nil {
		l.values = map[string]any{}
	}
	l.values[setting.Name] = value
	return nil
}

// SetFrom sets every setting for which source has a text. Source also returns
// what users call that place, for errors.
func (l *Layer) SetFrom(source func(Setting) (place string, texts []string)) error {
	for _, setting := range settings() {
		if place, texts := source(setting); len(texts) > 0 {
			if err := l.Set(setting.Name, texts...); err != nil {
				return fmt.Errorf("%s: %w", place, err)
			}
		}
	}
	return nil
}

// Has reports whether the layer gives this setting.
func (l Layer) Has(name string) bool {
	_, ok := l.values[name]
	return ok
}

// Merge returns the defaults, overridden by each layer in turn.
func Merge(layers ...Layer) Config {
	var merged Config
	for _, setting := range settings() {
		var value any
		if setting.Default != "" {
			value, _ = setting.parse([]string{setting.Default}) // a test reads every default
		}
		for _, layer := range layers {
			if layer.Has(setting.Name) {
				value = layer.values[setting.Name]
			}
		}
		if value != nil {
			reflect.ValueOf(&merged).Elem().Field(setting.field).Set(reflect.ValueOf(value))
		}
	}
	return merged
}
