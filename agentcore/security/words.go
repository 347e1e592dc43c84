package security

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Text that cannot be known ahead is one of these private-use characters. They
// travel through variables, pipes and files as the real text would.
const (
	ambient     = "\uE000" // a variable that was set before this command
	computed    = "\uE001" // a program's output
	foreign     = "\uE002" // downloaded or decoded text
	environment = "\uE003" // a listing of all variables
	unknowns    = ambient + computed + foreign + environment
)

func startsUnknown(text string) bool { return strings.IndexAny(text, unknowns) == 0 }

// traces is what must be remembered of texts that a program has worked on.
func traces(texts ...string) (found string) {
	for _, mark := range []string{foreign, environment} {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, mark) }) {
			found += mark
		}
	}
	return found
}

func (s *shell) set(name, value string) {
	if s.variables == nil {
		s.variables = map[string]string{}
	}
	s.variables[name] = value
}

func (s *shell) lookUp(name string) string {
	for scope := s; scope != nil; scope = scope.parent {
		if value, ok := scope.variables[name]; ok {
			return value
		}
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 && s.parameters != nil {
		return at(s.parameters, n-1)
	}
	switch {
	case name == "HOME", strings.HasPrefix(name, "HOME "): // the latter is how expand asks for ~user
		return home
	case name == "PWD":
		return s.dir
	case name == "TMPDIR":
		return "/tmp"
	case name == "IFS":
		return " \t\n"
	}
	return ambient
}

// Get, Set and Each make a shell an expand.WriteEnviron.
func (s *shell) Get(name string) expand.Variable {
	if (name == "@" || name == "*") && s.parameters != nil && s.spend(len(strings.Join(s.parameters, " "))) {
		return expand.Variable{Set: true, Kind: expand.Indexed, List: s.parameters}
	}
	value := s.lookUp(name)
	if !s.spend(len(value)) {
		value = computed
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (s *shell) Set(name string, variable expand.Variable) error {
	s.set(name, variable.String())
	return nil
}

func (s *shell) Each(func(string, expand.Variable) bool) {}

// substitutions follows every command inside word, even one that expansion
// would skip, and returns the configuration that expands the word.
func (s *shell) substitutions(word *syntax.Word, stdin string) *expand.Config {
	outputs := map[syntax.Node]string{}
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			outputs[node] = s.subshell().block(node.Stmts, stdin)
			if len(node.Stmts) == 1 && node.Stmts[0].Cmd == nil { // $(<file)
				outputs[node] = computed
			}
		case *syntax.ProcSubst:
			if node.Op == syntax.CmdOut {
				stdin = computed + traces(stdin)
			}
			outputs[node] = s.subshell().block(node.Stmts, stdin)
		case *syntax.ParamExp:
			if node.Repl != nil && node.Repl.With != nil && len(node.Repl.With.Lit()) != 1 {
				node.Repl.All = false // replacing all can square the length
			}
			return s.spend(nodeWork)
		case *syntax.Lit:
			s.spend(nodeWork + len(node.Value))
		default:
			return s.spend(nodeWork)
		}
		return false
	})
	return &expand.Config{
		Env: s,
		CmdSubst: func(w io.Writer, node *syntax.CmdSubst) error {
			s.spend(len(outputs[node]))
			_, err := io.WriteString(w, outputs[node])
			return err
		},
		ProcSubst: func(node *syntax.ProcSubst) (string, error) {
			name := "/dev/fd/" + strconv.Itoa(len(s.files)+10)
			s.writeFile(name, outputs[node], false)
			return name, nil
		},
	}
}

// fields expands words as a command's arguments. Globs stay as they are.
func (s *shell) fields(words []*syntax.Word, stdin string) (fields []string) {
	for _, word := range words {
		if !s.spend(stepWork + braceWork(word)) {
			break
		}
		for field, err := range expand.FieldsSeq(s.substitutions(word, stdin), word) {
			if err != nil {
				field = computed
			}
			fields = append(fields, field)
			if err != nil || !s.spend(stepWork+len(field)+nodeWork*len(word.Parts)) {
				break
			}
		}
	}
	return fields
}

// braceWork is what expansion does before it gives a word's first field: at each
// brace, it copies the rest.
func braceWork(word *syntax.Word) int {
	braces := 0
	for _, part := range word.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			braces += strings.Count(literal.Value, "{")
		}
	}
	return stepWork * braces * (braces + len(word.Parts))
}

// text expands word to one string, in the manner of how.
func (s *shell) text(how func(*expand.Config, *syntax.Word) (string, error), word *syntax.Word, stdin string) string {
	if word == nil {
		return ""
	}
	text, err := how(s.substitutions(word, stdin), word)
	if err != nil || !s.spend(len(text)) {
		return computed
	}
	return text
}

func (s *shell) assign(assignments []*syntax.Assign, stdin string) {
	for _, a := range assignments {
		value := s.text(expand.Literal, a.Value, stdin)
		if a.Index != nil {
			s.children(a.Index, stdin)
		}
		if a.Array != nil {
			elements := []string{value}
			for _, element := range a.Array.Elems {
				elements = append(elements, s.text(expand.Literal, element.Value, stdin))
			}
			value = strings.Join(elements, " ")
		}
		if a.Name == nil || a.Naked {
			continue
		}
		if a.Append {
			value = s.Get(a.Name.Value).Str + value
		}
		s.set(a.Name.Value, value)
	}
}
