package report

import (
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/issueresolver/issue-resolver/agentcore/tool/files"
	"github.com/issueresolver/issue-resolver/internal/text"
)

const (
	// A longer timeline keeps its firstEntries and its end.
	maxEntries, firstEntries = 2000, 200
	// The entries share maxTimelineText, of which the longest texts give up their middle.
	maxTimelineText, minText = 2 << 20, 200
)

// PageEntry is an entry of the timeline as a page shows it.
type PageEntry struct {
	Entry
	Index int
	// Skipped counts the entries that are left out just before it.
	Skipped int
	Blocks  []block
	Proof   *PageProof
}

// block is a text that unfolds from an entry. Its Form is "text", "markdown" or "diff".
type block struct {
	Label, Form, Text string
	Shortened         bool
}

// Lines has no numbers, since an edit does not say where it lies in its file.
func (b block) Lines() []diffLine {
	lines := diffLines(b.Text, math.MaxInt)
	for i := range lines {
		lines[i].Number = 0
	}
	return lines
}

// Entries returns as much of the timeline as fits a page.
func (p Page) Entries() (entries []PageEntry) {
	skipped := max(len(p.Timeline)-maxEntries, 0)
	var texts []string
	for i, entry := range withLatestImages(p.Timeline) {
		if i >= firstEntries && i < firstEntries+skipped {
			continue
		}
		shown := PageEntry{Entry: entry, Index: i, Blocks: blocksOf(entry)}
		if i == firstEntries+skipped {
			shown.Skipped = skipped
		}
		if entry.proof != nil {
			shown.Blocks, shown.Proof = nil, &PageProof{shownProof: shownProof{entry.proof}}
		}
		for _, b := range shown.Blocks {
			texts = append(texts, text.Middle(b.Text, maxText))
		}
		entries = append(entries, shown)
	}
	texts = text.Share(texts, maxTimelineText, minText)
	for _, entry := range entries {
		for i, b := range entry.Blocks {
			entry.Blocks[i].Text, entry.Blocks[i].Shortened = texts[0], texts[0] != b.Text
			texts = texts[1:]
		}
	}
	return entries
}

func blocksOf(entry Entry) (blocks []block) {
	switch entry.Kind {
	case Speech:
		blocks = []block{{Form: "markdown", Text: entry.Output}}
	case Call:
		blocks = append(argumentsOf(entry), block{Label: "result", Form: "text", Text: entry.Output})
	default:
		for _, body := range entry.Bodies() {
			blocks = append(blocks, block{Form: "text", Text: body})
		}
	}
	return slices.DeleteFunc(blocks, func(b block) bool { return b.Text == "" })
}

// argumentsOf shows each argument of a call by itself, unless the title has it.
func argumentsOf(entry Entry) (blocks []block) {
	call := entry.call
	if call.Name == "edit" {
		if edits, err := files.Replacements(call.Arguments); err == nil {
			return editBlocks(edits)
		}
	}
	arguments := gjson.Parse(call.Arguments)
	if !arguments.IsObject() || !gjson.Valid(call.Arguments) {
		return []block{{Label: "arguments", Form: "text", Text: call.Arguments}}
	}
	for name, value := range arguments.ForEach {
		b := block{Label: text.Line(name.String(), maxTitle), Form: "text", Text: value.String()}
		switch {
		case value.Type == gjson.String && strings.HasSuffix(entry.Title, call.Name+" "+b.Text):
			continue
		case call.Name == "apply_patch":
			b.Form = "diff"
		case call.Name == "finish" && (b.Label == "summary" || b.Label == "question"):
			b.Form = "markdown"
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func editBlocks(edits []files.Replacement) (blocks []block) {
	asLines := func(part string) string {
		if part == "" || strings.HasSuffix(part, "\n") {
			return part
		}
		return part + "\n"
	}
	for _, edit := range edits {
		_, hunks, _ := strings.Cut(compare(asLines(edit.Old), asLines(edit.New)), "\n")
		blocks = append(blocks, block{Form: "diff", Text: hunks})
		if edit.All {
			blocks[len(blocks)-1].Label = "every match"
		}
	}
	return blocks
}
