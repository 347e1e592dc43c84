package security

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The limits of the shell analyzer. Past them a command's risk is unknown.
const (
	// MaxCommandBytes is the length of the longest command.
	MaxCommandBytes = 256 << 10
	// MaxNesting is how deep blocks, substitutions, wrappers and shells may nest.
	MaxNesting = 64
	// Loops, variables and braces may expand to baseWork bytes, and workPerByte
	// more for each byte of the command.
	baseWork, workPerByte = 4 << 20, 64
	// stepWork is what each statement and word counts for beside its text.
	stepWork = 64
	// nodeWork is what any other part of the syntax counts for.
	nodeWork = 8
)

type shellAnalyzer struct {
	protected   PathMatcher
	allow, deny commandPatterns
}

// NewShellAnalyzer rates a call's command by following its bash syntax,
// without running anything or reading any file. It abstains when there is no command.
func NewShellAnalyzer(rules Rules) (Analyzer, error) {
	protected, pathErr := rules.protected()
	allow, allowErr := parseCommandPatterns("allow-commands", rules.AllowCommands)
	deny, denyErr := parseCommandPatterns("deny-commands", rules.DenyCommands)
	if err := errors.Join(pathErr, allowErr, denyErr); err != nil {
		return nil, err
	}
	return shellAnalyzer{protected, allow, deny}, nil
}

func (a shellAnalyzer) Assess(action Action) Assessment {
	if action.Command == "" {
		return Assessment{}
	}
	c := newCheckout(action, a.protected)
	r := &review{
		shellAnalyzer: a, checkout: c, worst: Assessment{Risk: Low},
		workLeft: baseWork + workPerByte*len(action.Command),
		files:    map[string]*strings.Builder{}, functions: map[string]*syntax.Stmt{},
	}
	(&shell{review: r, dir: resolve(c.root, action.Dir)}).script(action.Command, "")
	return r.worst
}

// review is the state of one assessment.
type review struct {
	shellAnalyzer
	checkout  checkout
	worst     Assessment
	workLeft  int
	depth     int
	files     map[string]*strings.Builder // what the command itself wrote, by path
	functions map[string]*syntax.Stmt
}

// spend counts work, and reports whether the review should go on.
func (r *review) spend(work int) bool {
	r.workLeft -= work
	if r.workLeft < 0 && r.worst.Risk.rated() && r.worst.Risk != High {
		r.worst.raise(ruleTooComplex.refuse("what the command expands to"))
	}
	return r.workLeft >= 0 && r.worst.Risk != High
}

// nested calls inner one level further down.
func (r *review) nested(inner func() string) string {
	if r.depth >= MaxNesting {
		r.worst.raise(ruleTooComplex.refuse(fmt.Sprintf("nesting over %d levels", MaxNesting)))
		return computed
	}
	r.depth++
	defer func() { r.depth-- }()
	return inner()
}

// shell follows one shell process. Its methods take what is known of standard
// input and return what is known of standard output. Every branch is followed.
type shell struct {
	*review
	parent        *shell
	dir, previous string
	variables     map[string]string
	parameters    []string // $1 and on; nil if unknown
}

func (s *shell) subshell() *shell {
	return &shell{review: s.review, parent: s, dir: s.dir, previous: s.previous, parameters: s.parameters}
}

func (s *shell) script(text, stdin string) string {
	if len(text) > MaxCommandBytes {
		s.worst.raise(ruleTooComplex.refuse(fmt.Sprintf("a length over %d KiB", MaxCommandBytes>>10)))
		return computed
	}
	if !s.spend(len(text)) {
		return computed
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.TrimPrefix(text, "\ufeff")), "")
	if err != nil {
		s.worst.raise(ruleSyntax.refuse(err.Error()))
		return computed
	}
	return s.block(file.Stmts, stdin)
}

func (s *shell) block(statements []*syntax.Stmt, stdin string) string {
	return s.nested(func() string {
		var stdout strings.Builder
		for _, statement := range statements {
			if !s.spend(0) {
				break
			}
			stdout.WriteString(s.statement(statement, stdin))
		}
		return stdout.String()
	})
}

func (s *shell) statement(statement *syntax.Stmt, stdin string) string {
	if statement == nil || !s.spend(stepWork) {
		return ""
	}
	stdin, outputs := s.redirect(statement.Redirs, stdin)
	stdout := s.command(statement.Cmd, stdin)
	s.spend(len(stdout))
	for _, output := range outputs {
		s.store(output.path, stdout, output.appends)
	}
	if len(outputs) > 0 {
		return traces(stdout) // the file may be /dev/stdout
	}
	return stdout
}

func (s *shell) command(command syntax.Command, stdin string) string {
	switch c := command.(type) {
	case nil:
		return ""
	case *syntax.CallExpr:
		return s.callExpr(c, stdin)
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			return s.subshell().statement(c.Y, s.pipeSource(c.X, stdin))
		}
		return s.statement(c.X, stdin) + s.statement(c.Y, stdin)
	case *syntax.Subshell:
		return s.subshell().block(c.Stmts, stdin)
	case *syntax.Block:
		return s.block(c.Stmts, stdin)
	case *syntax.ForClause:
		if loop, ok := c.Loop.(*syntax.WordIter); ok {
			return s.forEach(loop, c.Do, stdin)
		}
	case *syntax.DeclClause:
		s.assign(c.Args, stdin)
		if len(c.Args) == 0 {
			return environment
		}
		return ""
	case *syntax.FuncDecl:
		if c.Name != nil {
			s.functions[c.Name.Value] = c.Body
		}
		return s.subshell().block([]*syntax.Stmt{c.Body}, "")
	}
	return s.children(command, stdin)
}

// pipeSource follows the left of a pipe, in one subshell however long the pipeline is.
func (s *shell) pipeSource(statement *syntax.Stmt, stdin string) string {
	if c, ok := statement.Cmd.(*syntax.BinaryCmd); ok && (c.Op == syntax.Pipe || c.Op == syntax.PipeAll) {
		return s.statement(statement, stdin)
	}
	return s.subshell().statement(statement, stdin)
}

// children follows every statement inside a compound command, such as if, while or case.
func (s *shell) children(node syntax.Node, stdin string) string {
	var stdout strings.Builder
	syntax.Walk(node, func(child syntax.Node) bool {
		switch child := child.(type) {
		case *syntax.Stmt:
			stdout.WriteString(s.block([]*syntax.Stmt{child}, stdin))
		case *syntax.Word:
			s.substitutions(child, stdin)
		default:
			return s.spend(nodeWork)
		}
		return false
	})
	return stdout.String()
}

func (s *shell) forEach(loop *syntax.WordIter, body []*syntax.Stmt, stdin string) string {
	var stdout strings.Builder
	items := s.fields(loop.Items, stdin)
	if len(items) == 0 {
		items = []string{computed}
	}
	for i, item := range items {
		if i == 0 || strings.Trim(item, "0123456789") != "" { // one number is as good as another
			s.set(loop.Name.Value, cmp.Or(item, computed))
			stdout.WriteString(s.block(body, stdin))
		}
	}
	return stdout.String()
}
