package chat

import (
	"encoding/json"
	"strings"
)

// thoughts is reasoning, under each of the names that servers have for it. It
// goes back under the name that it came with.
type thoughts struct {
	ReasoningContent string     `json:"reasoning_content,omitempty"` // DeepSeek, llama.cpp
	Reasoning        string     `json:"reasoning,omitempty"`         // Ollama, vLLM
	Details          []fragment `json:"reasoning_details,omitempty"` // OpenRouter
	Blocks           []fragment `json:"thinking_blocks,omitempty"`   // LiteLLM
}

// native is what a reply holds besides its text and calls.
type native struct {
	thoughts
	Extras map[int]json.RawMessage `json:"extras,omitempty"` // by the call's position
}

// fragment is a block of reasoning, or a piece of one.
type fragment map[string]any

// join puts streamed pieces together. A block goes on until it is signed, or
// another type or index begins; one without text is opaque and stands alone.
func join(pieces []fragment) []fragment {
	var blocks []fragment
	var text strings.Builder
	for _, piece := range pieces {
		field := piece.textField()
		if n := len(blocks); n == 0 || field == "" || !blocks[n-1].continuedBy(piece) {
			blocks = append(blocks, fragment{})
			text.Reset()
		}
		block := blocks[len(blocks)-1]
		for key, value := range piece {
			if _, known := block[key]; !known || value != nil && value != "" {
				block[key] = value
			}
		}
		if field != "" {
			text.WriteString(piece.text(field))
			block[field] = text.String()
		}
	}
	return blocks
}

func (f fragment) text(key string) string {
	text, _ := f[key].(string)
	return text
}

func (f fragment) textField() string {
	switch f.text("type") {
	case "reasoning.text":
		return "text"
	case "reasoning.summary":
		return "summary"
	case "thinking":
		return "thinking"
	}
	return ""
}

func (f fragment) continuedBy(piece fragment) bool {
	index, _ := f["index"].(float64)
	next, _ := piece["index"].(float64)
	return f.text("type") == piece.text("type") && index == next && f.text("signature") == ""
}
