package browser

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// keyPresses reads keys with spaces between them, such as "Control+a ArrowDown Enter".
func keyPresses(keys string) ([]chromedp.Action[chromedp.Void], error) {
	var presses []chromedp.Action[chromedp.Void]
	for chord := range strings.FieldsSeq(keys) {
		var held []chromedp.Modifier
		name := chord
		for {
			first, rest, _ := strings.Cut(name, "+")
			modifier, isModifier := modifiers[strings.ToLower(first)]
			if !isModifier || rest == "" {
				break
			}
			held, name = append(held, modifier), rest
		}
		key, known := keyNamed(name)
		if !known {
			return nil, fmt.Errorf("%q is no key: write a character, or a name such as Enter or Shift+Tab", chord)
		}
		presses = append(presses, chromedp.KeyEvent(key, chromedp.KeyModifiers(held...)))
	}
	return presses, nil
}

var modifiers = map[string]chromedp.Modifier{
	"alt": chromedp.ModifierAlt, "control": chromedp.ModifierCtrl, "ctrl": chromedp.ModifierCtrl,
	"meta": chromedp.ModifierMeta, "shift": chromedp.ModifierShift,
}

// keyNamed returns chromedp's character for a key, which is named as in a KeyboardEvent.
func keyNamed(name string) (string, bool) {
	if strings.EqualFold(name, "Space") {
		return " ", true
	}
	if utf8.RuneCountInString(name) == 1 {
		return name, true
	}
	for character, key := range kb.Keys {
		if strings.EqualFold(key.Key, name) {
			return string(character), true
		}
	}
	return "", false
}
