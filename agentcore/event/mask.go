package event

import (
	"bytes"
	"encoding/json"
)

// Mask hides the secrets in a text.
type Mask func(text string) string

func (m Mask) changes(data []byte) bool {
	text := string(data)
	return m(text) != text
}

// json masks value by value, since a replacement in the encoded form could
// cut an escape or a number in two.
func (m Mask) json(data json.RawMessage) json.RawMessage {
	if len(data) == 0 {
		return data
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return nil
	}
	changed := false
	value = maskStrings(value, func(text string) string {
		masked := m(text)
		changed = changed || masked != text
		return masked
	})
	if changed {
		data, _ = json.Marshal(value) // decoded JSON always encodes
	}
	return data
}

func maskStrings(value any, mask Mask) any {
	switch value := value.(type) {
	case string:
		return mask(value)
	case []any:
		for i, item := range value {
			value[i] = maskStrings(item, mask)
		}
	case map[string]any:
		masked := make(map[string]any, len(value))
		for key, item := range value {
			masked[mask(key)] = maskStrings(item, mask)
		}
		return masked
	}
	return value
}
