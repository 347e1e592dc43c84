package texttools

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/wire"
	"github.com/issueresolver/issue-resolver/internal/property"
)

var tools = []llm.ToolDefinition{{Name: "bash", Description: "Runs a command.", Schema: []byte(
	`{"type":"object","properties":{"command":{"type":"string"},"timeout":{"type":["null","integer"]},"edits":{"type":"array"}}}`)}}

const (
	ls     = `{"name": "bash", "arguments": {"command": "ls"}}`
	wantLS = `bash{"command":"ls"}`
)

// show gives calls a canonical form.
func show(calls []llm.Call) string {
	var shown []string
	for _, call := range calls {
		var arguments map[string]any
		data := []byte(" broken")
		if json.Unmarshal([]byte(call.Arguments), &arguments) == nil {
			data, _ = wire.Marshal(arguments)
		}
		shown = append(shown, call.Name+string(data))
	}
	return strings.Join(shown, " ")
}

var replies = map[string]struct {
	text, calls, prose string
	truncated          bool
}{
	"as asked":          {text: "Looking.\n<tool_call>\n" + ls + "\n</tool_call>", calls: wantLS, prose: "Looking."},
	"two":               {text: "<tool_call>" + ls + "</tool_call><tool_call>" + ls, calls: wantLS + " " + wantLS},
	"a list":            {text: "<tool_call>[" + ls + "," + ls + "]</tool_call>", calls: wantLS + " " + wantLS},
	"Mistral's list":    {text: "[TOOL_CALLS][" + ls + "]", calls: wantLS},
	"a fence":           {text: "I will list.\n```json\n" + ls + "\n```", calls: wantLS, prose: "I will list."},
	"a fence in tags":   {text: "<tool_call>\n```json\n" + ls + "\n```\n</tool_call>", calls: wantLS},
	"the wrong tag":     {text: "<tools>" + ls + "</tools>", calls: wantLS},
	"other keys":        {text: `{"tool": "functions.Bash", "parameters": {"command": "ls"}}`, calls: wantLS},
	"OpenAI's shape":    {text: `{"type": "function", "function": {"name": "bash", "arguments": "{\"command\": \"ls\"}"}}`, calls: wantLS},
	"flat":              {text: `<tool_call>{"name": "bash", "command": "ls"}</tool_call>`, calls: wantLS},
	"the name outside":  {text: `<tool_call>bash({"command": "ls"})</tool_call>`, calls: wantLS},
	"Python":            {text: `<tool_call>{'name': 'bash', 'arguments': {'command': 'echo "it\'s"', 'x': True,},}`, calls: `bash{"command":"echo \"it's\"","x":true}`},
	"raw text":          {text: "{\"name\":\"bash\",\"args\":{\"command\":\"grep '\\d' \\\\\n\tC:\\users\"}}", calls: `bash{"command":"grep '\\d' \\\n\tC:\\users"}`},
	"a brace short":     {text: "<tool_call>" + ls[:len(ls)-1] + "\n</tool_call>", calls: wantLS},
	"a brace over":      {text: "<tool_call>" + ls + "}</tool_call>", calls: wantLS},
	"tags in a string":  {text: `<tool_call>{"name":"bash","arguments":{"command":"</tool_call></think>"}}`, calls: `bash{"command":"</tool_call></think>"}`},
	"an invented end":   {text: ls + "<tool_response>a.go</tool_response> Done. " + ls, calls: wantLS},
	"a guessed result":  {text: "Looking.\n<tool call>\n" + ls + "\n</tool call>\nThe result is:\n<response>a.go</response>", calls: wantLS, prose: "Looking."},
	"a stray tag first": {text: "<tool_response>\n<tool_call>" + ls + "\n</tool_response>", calls: wantLS},
	"only considered":   {text: "<think>Maybe " + ls + "</think>No.", prose: "No."},
	"after thinking":    {text: "Hm " + ls + "</think>" + ls, calls: wantLS},
	"XML":               {text: "<tool_call>\n<function=bash>\n<parameter=command>\n  5\n</parameter>\n<parameter=timeout>5</parameter>\n</function>\n</tool_call>", calls: `bash{"command":"  5","timeout":5}`},
	"XML left open":     {text: `<invoke name="bash"><parameter name="edits">[{'old': 1}]<parameter name="command">ls`, calls: `bash{"command":"ls","edits":[{"old":1}]}`},
	"Llama":             {text: `<function=bash>{"command": "ls"}</function>`, calls: wantLS},
	"an unknown tool":   {text: `<tool_call>{"name": "run", "arguments": {}}</tool_call>`, calls: "run{}"},
	"unescaped quotes":  {text: `<tool_call>{"name": "bash", "arguments": {"command": "echo "hi""}}</tool_call>`, calls: "bash broken"},
	"no JSON":           {text: `<tool_call>ls -l</tool_call>`, calls: "unnamed broken"},
	"cut in a string":   {text: `<tool_call>{"name": "bash", "arguments": {"command": "rm -r /tmp`, calls: "bash broken"},
	"cut between keys":  {text: `<tool_call>{"name": "bash", "arguments": {"command": "ls",`, calls: "bash broken", truncated: true},
	"cut in XML":        {text: `<function=bash><parameter=command>rm -r /tmp`, calls: "bash broken", truncated: true},
	"JSON that is data": {text: `Set {"name": "app", "version": 2}.`, prose: `Set {"name": "app", "version": 2}.`},
	"a tool's own text": {text: `{"name":"bash","parameters":{"properties":{}}}`, prose: `{"name":"bash","parameters":{"properties":{}}}`},
}

func TestParse(t *testing.T) {
	for name, reply := range replies {
		if prose, calls := parse(reply.text, tools, reply.truncated); show(calls) != reply.calls || prose != reply.prose {
			t.Errorf("%s: got %q and %s, want %q and %s", name, prose, show(calls), reply.prose, reply.calls)
		}
	}
}

func TestAWrittenCallIsReadBackAndNoPrefixOfItDiffers(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{`"`, `'`, `\`, "}", "\n", "```", "</tool_call>", "<function=bash>", "</think>", "True", ls}))
		arguments := `{"command":` + quote(strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")) + `,"timeout":100}`
		want := []llm.Call{{Name: "bash", Arguments: arguments}}
		text := callText(want[0])
		if _, got := parse(text, tools, false); !cmp.Equal(got, want) {
			t.Fatalf("got %v", got)
		}
		_, got := parse(text[:rapid.IntRange(0, len(text)).Draw(t, "cut")], tools, true)
		if len(got) > 1 || len(got) == 1 && json.Valid([]byte(got[0].Arguments)) && got[0] != want[0] {
			t.Fatalf("a cut reply gave %v", got)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, reply := range replies {
		f.Add(reply.text, reply.truncated)
	}
	f.Fuzz(func(t *testing.T, text string, truncated bool) {
		prose, calls := parse(text, tools, truncated)
		if len(prose) > len(text) {
			t.Errorf("the prose grew to %q", prose)
		}
		for _, call := range calls {
			if call.Name == "" || call.Arguments == "" {
				t.Errorf("got %+v", call)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for name, piece := range map[string]string{"calls": ls, "braces": `{"`, "tags": "<tool_call>x", "parameters": "<function=bash><parameter=a>"} {
		b.Run(name, func(b *testing.B) {
			text := strings.Repeat(piece, 128_000/len(piece))
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				parse(text, tools, false)
			}
		})
	}
}
