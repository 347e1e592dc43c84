package messages

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
)

type event struct {
	Type    string
	Index   int
	Message struct{ Usage usage }
	Usage   usage
	Block   json.RawMessage `json:"content_block"`
	Delta   struct {
		Text, Thinking, Signature string
		PartialJSON               string                                 `json:"partial_json"`
		StopReason                string                                 `json:"stop_reason"`
		StopDetails               struct{ Category, Explanation string } `json:"stop_details"`
	}
}

type usage struct {
	Input      int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
}

// reply gathers a stream.
type reply struct {
	blocks  []*growing
	usage   llm.Usage
	stop    string
	refusal string
}

// growing is a block as it opened, and what has been added to it.
type growing struct {
	opening         json.RawMessage
	text, signature strings.Builder
}

func (r *reply) take(data []byte) (last bool, err error) {
	if wire.Blank(string(data)) {
		return false, nil
	}
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return false, fmt.Errorf("unreadable event: %w", err)
	}
	switch e.Type {
	case "error":
		return false, &wire.Failure{Body: string(data)}
	case "message_start":
		r.count(e.Message.Usage)
	case "content_block_start":
		r.blocks = append(r.blocks, &growing{opening: e.Block})
	case "content_block_delta":
		if e.Index < 0 || e.Index >= len(r.blocks) {
			return false, fmt.Errorf("a delta came for block %d, which was never opened", e.Index)
		}
		r.blocks[e.Index].text.WriteString(e.Delta.Text + e.Delta.Thinking + e.Delta.PartialJSON)
		r.blocks[e.Index].signature.WriteString(e.Delta.Signature)
	case "message_delta":
		r.count(e.Usage)
		r.stop = cmp.Or(e.Delta.StopReason, r.stop)
		details := e.Delta.StopDetails
		r.refusal = cmp.Or(strings.Trim(details.Category+": "+details.Explanation, ": "), r.refusal)
	}
	return e.Type == "message_stop", nil
}

// count takes running totals, of which a later event may repeat only some.
func (r *reply) count(u usage) {
	r.usage = llm.Usage{
		Input:      max(cmp.Or(u.Input, r.usage.Input), 0),
		CacheRead:  max(u.CacheRead, r.usage.CacheRead),
		CacheWrite: max(u.CacheWrite, r.usage.CacheWrite),
		Output:     max(u.Output, r.usage.Output),
	}
}

func (r *reply) response() (llm.Response, error) {
	response := llm.Response{Usage: r.usage}
	switch r.stop {
	case "max_tokens", "model_context_window_exceeded":
		response.Stop = llm.StopTruncated
	case "refusal":
		response.Stop = llm.StopRefused
		response.Refusal = r.refusal
	}
	var content []map[string]any
	reasoned := false
	for _, grown := range r.blocks {
		fields, err := grown.close(&response.Message)
		if err != nil {
			return response, fmt.Errorf("unreadable block: %w", err)
		}
		if fields != nil {
			content = append(content, fields)
			reasoned = reasoned || fields["type"] != "text" && fields["type"] != "tool_use"
		}
	}
	var err error
	if reasoned {
		response.Message.Native, err = wire.Native(content)
	}
	return response, err
}

// close adds the block to the message and returns it whole, or nil if the API
// would not take it back.
func (g *growing) close(message *llm.Message) (map[string]any, error) {
	var fields map[string]any
	var opening struct {
		Type, ID, Name, Text, Thinking, Signature string
		Input                                     json.RawMessage
	}
	if err := json.Unmarshal(g.opening, &fields); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(g.opening, &opening); err != nil {
		return nil, err
	}
	switch opening.Type {
	case "text":
		text := opening.Text + g.text.String()
		message.Text += text
		fields["text"] = text
		if wire.Blank(text) {
			return nil, nil
		}
	case "thinking":
		fields["thinking"] = opening.Thinking + g.text.String()
		fields["signature"] = opening.Signature + g.signature.String()
	case "tool_use":
		arguments := cmp.Or(g.text.String(), string(opening.Input), "{}")
		message.Calls = append(message.Calls, llm.Call{ID: opening.ID, Name: opening.Name, Arguments: arguments})
		fields["id"] = wire.SafeName(opening.ID)
		fields["name"] = wire.SafeName(opening.Name)
		fields["input"] = wire.Object(arguments)
	}
	return fields, nil
}
