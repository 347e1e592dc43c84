// Package secret keeps secret values, gives each only to the commands that
// name it, and masks all of them, in their common encodings, in any text.
package secret

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Placeholder stands in masked text for a secret.
const Placeholder = "<secret-hidden>"

// Registry holds secrets. The zero value is ready, and safe for concurrent
// use. A nil Registry can be read, and holds nothing.
type Registry struct {
	mu      sync.Mutex
	sources map[string]func(context.Context) (string, error)
	hidden  map[string]bool
	matcher *matcher // nil after hidden has changed
}

// NewRegistry returns an empty Registry.
func NewRegistry() *Registry { return &Registry{} }

// Set gives name a value. An earlier value stays masked.
func (r *Registry) Set(name, value string) {
	r.remember(value)
	r.SetSource(name, func(context.Context) (string, error) { return value, nil })
}

// SetSource binds name late: source is asked each time a command names the
// secret, and every value that it has given stays masked.
func (r *Registry) SetSource(name string, source func(ctx context.Context) (string, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sources == nil {
		r.sources = map[string]func(context.Context) (string, error){}
	}
	r.sources[name] = source
}

// Hide masks a credential that no command is ever given. A plain word of under
// eight letters is left alone: it is the stand-in key of a local model server.
func (r *Registry) Hide(value string) {
	if len(value) < longValue && !strings.ContainsFunc(value, func(c rune) bool { return !unicode.IsLetter(c) }) {
		return
	}
	r.remember(value)
}

func (r *Registry) remember(value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.hidden[value] {
		return
	}
	if r.hidden == nil {
		r.hidden = map[string]bool{}
	}
	r.hidden[value], r.matcher = true, nil
}

// Withdraw gives no command any of the secrets that have been set. Their values stay masked.
func (r *Registry) Withdraw() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.sources)
}

// MaskOnly returns a Registry that masks all that r does by now, and gives no command a secret.
func (r *Registry) MaskOnly() *Registry {
	if r == nil {
		return NewRegistry()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return &Registry{hidden: maps.Clone(r.hidden)}
}

// Names lists the secrets that a command can ask for, sorted.
func (r *Registry) Names() []string {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.sources))
}

// EnvFor returns NAME=value for each secret whose name is a whole word of command.
func (r *Registry) EnvFor(ctx context.Context, command string) ([]string, error) {
	var env []string
	for _, name := range r.Names() {
		if !hasWord(command, name) {
			continue
		}
		r.mu.Lock()
		source := r.sources[name]
		r.mu.Unlock()
		value, err := source(ctx)
		if err != nil {
			return nil, fmt.Errorf("look up secret %s: %w", name, err)
		}
		r.remember(value)
		if strings.ContainsRune(value, 0) {
			return nil, fmt.Errorf("secret %s holds a NUL byte, which no variable can carry: store it as base64", name)
		}
		env = append(env, name+"="+value)
	}
	return env, nil
}

// Mask replaces every secret in text with Placeholder: as it is, as base64 or
// hex (also wrapped), escaped for a URL or JSON, line by line, and in pieces of
// twelve bytes or more that are not plain words. A value of under eight bytes is
// masked only as a whole word, and one under four never.
func (r *Registry) Mask(text string) string {
	spans := merged(r.current().find(text))
	if len(spans) == 0 {
		return text
	}
	var masked strings.Builder
	masked.Grow(len(text))
	done := 0
	for _, s := range spans {
		masked.WriteString(text[done:s.start])
		masked.WriteString(Placeholder)
		done = s.end
	}
	masked.WriteString(text[done:])
	return masked.String()
}

// Contains reports whether Mask would find a secret in data.
func (r *Registry) Contains(data []byte) bool { return len(r.current().find(string(data))) > 0 }

// current is nil if there is nothing to mask.
func (r *Registry) current() *matcher {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.matcher == nil && len(r.hidden) > 0 {
		r.matcher = newMatcher(maps.Keys(r.hidden))
	}
	return r.matcher
}

func hasWord(text, word string) bool {
	for from := 0; word != ""; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			break
		}
		if (span{from + i, from + i + len(word)}).isWord(text) {
			return true
		}
		from += i + 1
	}
	return false
}
