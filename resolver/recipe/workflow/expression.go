package workflow

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rhysd/actionlint"
)

// maxText bounds a value, since variables that repeat each other grow without end.
const maxText = 64 << 10

type (
	// object is a table whose missing keys are null, and partial one whose missing keys are unknown.
	object  = map[string]any
	partial map[string]any
	unknown struct{}
)

// scope holds the contexts that an expression may name. Any other is unknown.
type scope map[string]any

func (s scope) with(name string, value any) scope {
	inner := maps.Clone(s)
	inner[name] = value
	return inner
}

// newScope knows nothing of an event but its name.
func newScope(event string) scope {
	return scope{
		"github": partial{"event_name": event, "workspace": Workspace},
		"runner": partial{"os": "Linux", "arch": "X64", "temp": Temp, "debug": ""},
		"vars":   object{}, "env": object{}, "inputs": object{}, "matrix": object{},
	}
}

// holds decides a condition as for a person's ordinary pull request. What stays unknown counts as true.
func (s scope) holds(condition string) bool {
	if condition = strings.TrimSpace(condition); condition == "" {
		return true
	}
	if !strings.Contains(condition, "${{") {
		condition = "${{" + condition + "}}"
	}
	github := maps.Clone(s["github"].(partial))
	maps.Copy(github, partial{
		"actor": "", "head_ref": "change", "ref": "refs/heads/change", "ref_name": "change", "ref_type": "branch",
		"event": partial{
			"action": "opened", "head_commit": nil, "commits": nil, "inputs": nil, "label": nil, "schedule": nil,
			"pull_request": partial{
				"draft": false, "merged": false, "title": "", "body": "", "labels": []any{}, "user": object{},
			},
		},
	})
	return truthy(s.with("github", github).with("secrets", object{}).value(condition))
}

// isSet decides a flag, such as continue-on-error. What is unknown counts as false.
func (s scope) isSet(flag string) bool { return s.text(flag) == "true" }

// text fills in the expressions of a template.
func (s scope) text(template string) string { return textOf(s.value(template)) }

// value is like text, but a template that is one expression keeps its type.
func (s scope) value(template string) any {
	var filled strings.Builder
	for rest := template; filled.Len() <= maxText; {
		before, source, found := strings.Cut(rest, "${{")
		filled.WriteString(before)
		if !found {
			return filled.String()
		}
		lexer := actionlint.NewExprLexer(source)
		node, err := actionlint.NewExprParser().Parse(lexer)
		if err != nil {
			break
		}
		value, after := s.evaluate(node), source[lexer.Offset():]
		if rest == template && before == "" && after == "" {
			return value
		}
		filled.WriteString(textOf(value))
		rest = after
	}
	return unknown{}
}

// fill evaluates every template in a value.
func (s scope) fill(value any) any {
	switch value := value.(type) {
	case string:
		return s.value(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = s.fill(item)
		}
		return items
	case object:
		fields := object{}
		for key, field := range value {
			fields[key] = s.fill(field)
		}
		return fields
	}
	return value
}

func (s scope) table(templates map[string]string) map[string]string {
	filled := map[string]string{}
	for key, template := range templates {
		filled[key] = s.text(template)
	}
	return filled
}

func (s scope) evaluate(node actionlint.ExprNode) any {
	switch node := node.(type) {
	case *actionlint.NullNode:
		return nil
	case *actionlint.BoolNode:
		return node.Value
	case *actionlint.IntNode:
		return float64(node.Value)
	case *actionlint.FloatNode:
		return node.Value
	case *actionlint.StringNode:
		return node.Value
	case *actionlint.VariableNode:
		return field(partial(s), node.Name)
	case *actionlint.ObjectDerefNode:
		return field(s.evaluate(node.Receiver), node.Property)
	case *actionlint.ArrayDerefNode:
		return s.evaluate(node.Receiver)
	case *actionlint.IndexAccessNode:
		return field(s.evaluate(node.Operand), textOf(s.evaluate(node.Index)))
	case *actionlint.NotOpNode:
		if operand := s.evaluate(node.Operand); known(operand) {
			return !truthy(operand)
		}
	case *actionlint.CompareOpNode:
		if left, right := s.evaluate(node.Left), s.evaluate(node.Right); known(left) && known(right) {
			return compare(node.Kind, left, right)
		}
	case *actionlint.LogicalOpNode:
		left, right := s.evaluate(node.Left), s.evaluate(node.Right)
		and := node.Kind == actionlint.LogicalOpNodeKindAnd
		if known(left) && truthy(left) == and || and && !truthy(right) {
			return right
		}
		return left
	case *actionlint.FuncCallNode:
		var arguments []any
		for _, argument := range node.Args {
			arguments = append(arguments, s.evaluate(argument))
		}
		return call(strings.ToLower(node.Callee), arguments)
	}
	return unknown{}
}

func field(of any, name string) any {
	name = strings.ToLower(name)
	switch of := of.(type) {
	case object:
		return of[name]
	case partial:
		if value, found := of[name]; found {
			return value
		}
		return unknown{}
	case []any:
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(of) {
			return of[i]
		}
	case unknown:
		if name != "cache-hit" { // no cache is ever restored
			return of
		}
	}
	return nil
}

func call(function string, arguments []any) any {
	switch function {
	case "always", "success":
		return true
	case "failure", "cancelled":
		return false
	}
	if len(arguments) == 0 || slices.ContainsFunc(arguments, func(argument any) bool { return !known(argument) }) {
		return unknown{}
	}
	first, last := arguments[0], arguments[len(arguments)-1]
	whole, part := strings.ToLower(textOf(first)), strings.ToLower(textOf(last))
	switch function {
	case "contains":
		if items, isList := first.([]any); isList {
			return slices.ContainsFunc(items, func(item any) bool { return equal(item, last) })
		}
		return strings.Contains(whole, part)
	case "startswith":
		return strings.HasPrefix(whole, part)
	case "endswith":
		return strings.HasSuffix(whole, part)
	case "format":
		return format(textOf(first), arguments[1:])
	case "join":
		separator := ","
		if len(arguments) > 1 {
			separator = textOf(last)
		}
		if items := texts(first); len(items)*len(separator) <= maxText {
			return strings.Join(items, separator)
		}
	case "fromjson":
		var value any
		if json.Unmarshal([]byte(textOf(first)), &value) == nil {
			return value
		}
	}
	return unknown{}
}

func format(pattern string, arguments []any) any {
	pairs := []string{"{{", "{", "}}", "}"}
	for i, argument := range arguments {
		if strings.Count(pattern, "{")*len(textOf(argument)) > maxText {
			return unknown{}
		}
		pairs = append(pairs, "{"+strconv.Itoa(i)+"}", textOf(argument))
	}
	return strings.NewReplacer(pairs...).Replace(pattern)
}

func equal(left, right any) bool { return compare(actionlint.CompareOpNodeKindEq, left, right) }

// compare takes two texts without their case, and anything else as numbers.
func compare(kind actionlint.CompareOpNodeKind, left, right any) bool {
	a, leftIsText := left.(string)
	b, rightIsText := right.(string)
	order := strings.Compare(strings.ToLower(a), strings.ToLower(b))
	if !leftIsText || !rightIsText {
		x, y := number(left), number(right)
		if math.IsNaN(x) || math.IsNaN(y) {
			return kind == actionlint.CompareOpNodeKindNotEq
		}
		order = cmp.Compare(x, y)
	}
	switch kind {
	case actionlint.CompareOpNodeKindLess:
		return order < 0
	case actionlint.CompareOpNodeKindLessEq:
		return order <= 0
	case actionlint.CompareOpNodeKindGreater:
		return order > 0
	case actionlint.CompareOpNodeKindGreaterEq:
		return order >= 0
	case actionlint.CompareOpNodeKindEq:
		return order == 0
	}
	return order != 0
}

func number(value any) float64 {
	switch value {
	case nil, false, "":
		return 0
	case true:
		return 1
	}
	if parsed, err := strconv.ParseFloat(textOf(value), 64); err == nil {
		return parsed
	}
	return math.NaN()
}

func known(value any) bool { return !strings.Contains(textOf(value), Unknown) }

func truthy(value any) bool { return value != nil && value != false && value != "" && value != 0.0 }

func textOf(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case bool:
		return strconv.FormatBool(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		return "Array"
	case object:
		return "Object"
	}
	return Unknown
}

// texts returns every text in a value.
func texts(value any) []string {
	var found []string
	switch value := value.(type) {
	case nil:
	case []any:
		for _, item := range value {
			found = append(found, texts(item)...)
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			found = append(found, texts(value[key])...)
		}
	default:
		found = append(found, textOf(value))
	}
	return found
}
