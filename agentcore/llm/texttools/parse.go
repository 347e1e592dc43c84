package texttools

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

type expressions struct{ landmark, preamble, parameter, name, litter *regexp.Regexp }

var patterns = sync.OnceValue(func() expressions {
	const named = `(?:=|\s+name=)["']?([\w.-]+)["']?>`
	return expressions{
		landmark: regexp.MustCompile(`<(?:function|invoke)` + named +
			`|<(?:tool|function)[_ ]call>|<tool_response>|</?think>|\{\s*["']`),
		preamble:  regexp.MustCompile("^\\s*(?:```\\w*)?\\s*(?:([\\w.-]+)[\\s(:]*)?[{\\[]"),
		parameter: regexp.MustCompile(`<parameter` + named + `|</(?:parameter|function|invoke|tool_call)>`),
		name:      regexp.MustCompile(`name["']?\s*:\s*["']([\w.-]+)`),
		litter: regexp.MustCompile("</?(?:tools?|tool[_ ]calls?|function_calls?|function|invoke)>" +
			"|\\[TOOL_CALLS\\]|<\\|python_tag\\|>|```\\w*[\\s\\[\\],]*```"),
	}
})

// parser reads a reply once, from left to right.
type parser struct {
	rest      string
	tools     []llm.ToolDefinition
	truncated bool
	prose     strings.Builder
	calls     []llm.Call
}

// parse splits a reply into prose and calls. A call that is announced but cannot
// be read is returned with its broken text, so that the model is told. Nothing
// that was cut short is completed: half a command must not run.
func parse(text string, tools []llm.ToolDefinition, truncated bool) (string, []llm.Call) {
	p := parser{rest: text, tools: tools, truncated: truncated}
	beforeCall := 0 // the length of the prose at the last call
	for thinking := false; ; {
		made := len(p.calls)
		match := patterns().landmark.FindStringSubmatchIndex(p.rest)
		if match == nil {
			if thinking {
				return text, nil
			}
			p.prose.WriteString(p.rest)
			break
		}
		p.prose.WriteString(p.rest[:match[0]])
		from, mark := p.rest[match[0]:], p.rest[match[0]:match[1]]
		if match[2] >= 0 {
			mark = p.rest[match[2]:match[3]]
		}
		p.rest = p.rest[match[1]:]
		switch {
		case mark == "<think>":
			thinking = p.prose.Len() == 0 || thinking
		case mark == "</think>": // calls that were only considered are not made
			thinking, p.calls = false, nil
			p.prose.Reset()
		case thinking:
		case mark == "<tool_response>" && len(p.calls) > 0: // what follows rests on an invented result
			p.rest = ""
		case mark == "<tool_response>": // kept in the history, it would be imitated
		case match[2] >= 0:
			p.readXML(mark)
		case mark[0] == '<':
			p.readTagged()
		default:
			p.readBare(from)
		}
		if len(p.calls) > made {
			beforeCall = p.prose.Len()
		}
	}
	prose := p.prose.String()
	if len(p.calls) > 0 {
		// What follows the last call can only guess at its result.
		prose = prose[:beforeCall]
		if strings.Count(prose, "```")%2 == 1 {
			prose = prose[:strings.LastIndex(prose, "```")]
		}
	}
	return strings.Trim(patterns().litter.ReplaceAllString(prose, ""), " \t\r\n[],"), p.calls
}

// readBare takes JSON without tags for a call only if it names a tool.
func (p *parser) readBare(from string) {
	value, length := readJSON(from, !p.truncated)
	p.rest = from[length:]
	call := p.toCall(gjson.Parse(value))
	if p.schema(call.Name) != nil && !gjson.Get(value, "parameters.properties").Exists() {
		p.calls = append(p.calls, call)
	} else {
		p.prose.WriteString(from[:length])
	}
}

func (p *parser) readTagged() {
	if next := strings.TrimLeft(p.rest, " \t\r\n"); strings.HasPrefix(next, "<") {
		return // another form, inside the tags
	}
	if match := patterns().preamble.FindStringSubmatch(p.rest); match != nil {
		from := p.rest[len(match[0])-1:]
		value, length := readJSON(from, !p.truncated)
		p.rest = from[length:]
		switch {
		case value == "":
			p.addBroken(match[1], from[:length])
		case match[1] != "":
			p.calls = append(p.calls, llm.Call{Name: p.toolName(match[1]), Arguments: value})
		default:
			for _, element := range gjson.Parse(value).Array() {
				p.calls = append(p.calls, p.toCall(element))
			}
		}
		p.rest = strings.TrimLeft(p.rest, " \t\r\n)}`")
		return
	}
	if body, rest, closed := strings.Cut(p.rest, "</tool_call>"); closed {
		p.addBroken("", body)
		p.rest = rest
	} else {
		p.prose.WriteString(p.rest) // the tag was only mentioned
		p.rest = ""
	}
}

func (p *parser) addBroken(name, text string) {
	if match := patterns().name.FindStringSubmatch(text); name == "" && match != nil {
		name = match[1]
	}
	text = strings.TrimSpace(text)
	if text == "" || json.Valid([]byte(text)) {
		text += "…"
	}
	p.calls = append(p.calls, llm.Call{Name: cmp.Or(p.toolName(name), "unnamed"), Arguments: text})
}

// toCall reads the many shapes that models give a call.
func (p *parser) toCall(value gjson.Result) llm.Call {
	if inner := value.Get("function"); inner.IsObject() {
		value = inner
	}
	nameKeys := []string{"name", "tool", "tool_name", "function", "action"}
	argumentKeys := []string{"arguments", "parameters", "args", "input", "action_input"}
	var call llm.Call
	var loose []string // arguments written beside the name
	value.ForEach(func(key, field gjson.Result) bool {
		switch {
		case call.Name == "" && field.Type == gjson.String && slices.Contains(nameKeys, key.Str):
			call.Name = field.Str
		case slices.Contains(argumentKeys, key.Str) && field.IsObject():
			call.Arguments = field.Raw
		case key.Str == "arguments":
			call.Arguments = field.Str
		case key.Type == gjson.String:
			loose = append(loose, key.Raw+":"+field.Raw)
		}
		return true
	})
	call.Name = cmp.Or(p.toolName(call.Name), "unnamed")
	call.Arguments = cmp.Or(call.Arguments, "{"+strings.Join(loose, ",")+"}")
	return call
}

// toolName forgives a namespace and the letter case.
func (p *parser) toolName(name string) string {
	for _, tool := range p.tools {
		if strings.EqualFold(tool.Name, name) || strings.EqualFold("functions."+tool.Name, name) {
			return tool.Name
		}
	}
	return name
}

// schema returns nil for a name that is no tool's.
func (p *parser) schema(name string) *gjson.Result {
	for _, tool := range p.tools {
		if tool.Name == name {
			return new(gjson.ParseBytes(tool.Schema))
		}
	}
	return nil
}
