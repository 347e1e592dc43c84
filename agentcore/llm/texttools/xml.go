package texttools

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// readXML reads what follows <function=name>: <parameter=key>value</parameter>
// for each argument, as Qwen and OpenHands have it, or one JSON object, as Llama does.
func (p *parser) readXML(name string) {
	name = p.toolName(name)
	if from := strings.TrimLeft(p.rest, " \t\r\n"); strings.HasPrefix(from, "{") {
		value, length := readJSON(from, !p.truncated)
		p.rest = from[length:]
		if value == "" {
			p.addBroken(name, from[:length])
		} else {
			p.calls = append(p.calls, llm.Call{Name: name, Arguments: value})
		}
		return
	}
	var fields []string
	var key string
	closed := false
	for !closed && p.rest != "" {
		value := p.rest
		var tag, next string
		if match := patterns().parameter.FindStringSubmatchIndex(p.rest); match != nil {
			value, tag = p.rest[:match[0]], p.rest[match[0]:match[1]]
			if match[2] >= 0 {
				next = p.rest[match[2]:match[3]]
			}
		}
		if key != "" {
			fields = append(fields, quote(key)+":"+p.typed(name, key, value))
		}
		p.rest = p.rest[len(value)+len(tag):]
		key = next
		closed = tag != "" && next == "" && tag != "</parameter>"
	}
	if arguments := "{" + strings.Join(fields, ","); closed || !p.truncated {
		p.calls = append(p.calls, llm.Call{Name: name, Arguments: arguments + "}"})
	} else {
		p.addBroken(name, arguments)
	}
}

// typed turns a parameter's text into JSON of the type that the schema asks for.
func (p *parser) typed(tool, key, text string) string {
	if schema := p.schema(tool); schema != nil {
		kind := schema.Get("properties." + gjson.Escape(key) + ".type")
		if kind.Exists() && !strings.Contains(kind.Raw, `"string"`) {
			list := "[" + text + "]"
			if value, length := readJSON(list, false); length == len(list) && len(gjson.Parse(value).Array()) == 1 {
				return gjson.Get(value, "0").Raw
			}
		}
	}
	// One line break on each side belongs to the tags.
	return quote(strings.TrimSuffix(strings.TrimPrefix(text, "\n"), "\n"))
}
