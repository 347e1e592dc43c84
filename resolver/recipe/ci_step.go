package recipe

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/issueresolver/issue-resolver/resolver/recipe/workflow"
)

// ciStep is a step of a workflow, taken apart into statements that can go to set-up, the check or a gate.
type ciStep struct {
	name string
	// start is the bash that gives the step its variables and its folder.
	start      []string
	pipefail   bool
	optional   bool
	statements []statement
}

type statement struct {
	purpose
	text string
	// words are those of a plain call, and dir is where it runs.
	words []string
	dir   string
	// plain says that the statement can be a link of an && chain, and mean the same as under "bash -e".
	plain bool
	// lasts says that the statement sets variables for the later steps too.
	lasts bool
	// unknown says that it needs a value which only a run on GitHub has.
	unknown bool
}

// splitStep takes a script apart. inherited is what earlier steps wrote to $GITHUB_ENV and $GITHUB_PATH.
func splitStep(c classifier, step workflow.Step, inherited []string) (ciStep, error) {
	file, err := parseShell(step.Run)
	if err != nil {
		return ciStep{}, err
	}
	split := ciStep{
		name: step.Name, start: append(exports(step.Env), inherited...), optional: step.Optional,
		pipefail: step.Shell == "bash" || strings.Contains(step.Shell, "pipefail"),
	}
	if dir := fromRoot(step.Dir); dir != "." {
		split.start = append(split.start, "cd "+quoteValue(relative(dir)))
		c = c.in(dir)
	}
	split.statements = splitStatements(c, file.Stmts)
	named := purposeOfName(step.Name)
	told := slices.ContainsFunc(split.statements, func(s statement) bool { return s.role == named.role })
	for i, s := range split.statements {
		split.statements[i].unknown = needsUnknown(s.text, step.Env)
		if s.role == roleUnknown && (!told || named.role < roleGate) || s.role == roleTest && named.role == roleSlow {
			split.statements[i].role, split.statements[i].word = named.role, named.word
		}
	}
	return split, nil
}

func fromRoot(dir string) string { return path.Clean(strings.Replace(dir, workflow.Workspace, ".", 1)) }

func splitStatements(c classifier, list []*syntax.Stmt) []statement {
	var found []statement
	for _, node := range links(list) {
		lasts := exportInPlace(node)
		call, _ := node.Cmd.(*syntax.CallExpr)
		if call != nil && !adapt(call) {
			continue
		}
		s := statement{purpose: c.node(node), text: printShell(node), dir: c.dir, plain: isPlain(node)}
		s.lasts = lasts && s.role == roleState
		if call != nil {
			s.words = callWords(call)
		}
		switch _, defines := node.Cmd.(*syntax.FuncDecl); {
		case defines:
			s.role = roleState
		case s.role == roleNone && writesFile(node):
			s.role = rolePrepare
		case len(s.words) == 2 && oneOf(s.words[0], "cd pushd"):
			c = c.in(fromRoot(s.words[1]))
		}
		if inner := inlineScript(c, s); inner != nil && len(call.Assigns)+len(node.Redirs) == 0 {
			found = append(found, inner...)
		} else if halves := mavenTests(c.tree, s, call); halves != nil {
			found = append(found, halves...)
		} else {
			found = append(found, s)
		}
	}
	return found
}

// links takes chains of && apart.
func links(list []*syntax.Stmt) []*syntax.Stmt {
	var found []*syntax.Stmt
	for _, node := range list {
		chain, ok := node.Cmd.(*syntax.BinaryCmd)
		if ok && chain.Op == syntax.AndStmt && !node.Background && !isCondition(chain.X) {
			found = append(found, links([]*syntax.Stmt{chain.X, chain.Y})...)
		} else {
			found = append(found, node)
		}
	}
	return found
}

func isCondition(node *syntax.Stmt) bool {
	switch command := node.Cmd.(type) {
	case *syntax.CallExpr:
		return oneOf(first(callWords(command)), "[ test command which grep")
	case *syntax.BinaryCmd:
		return command.Op != syntax.AndStmt || isCondition(command.X)
	}
	return true
}

// inlineScript returns the statements of a package script that does more than test, so that they can be told apart.
func inlineScript(c classifier, s statement) []statement {
	words := slices.DeleteFunc(slices.Clone(s.words), func(word string) bool { return word == "run" })
	if s.role != roleTest || len(words) != 2 || !oneOf(words[0], "npm pnpm yarn") || c.depth >= maxTaskDepth/2 {
		return nil
	}
	body := c.scriptBody(words[1])
	file, err := parseShell(body)
	if err != nil || strings.Contains(body, "npm_") || c.tree.has(c.dir, ".pnp.cjs", ".yarnrc.yml") {
		return nil
	}
	c.depth++
	inner := splitStatements(c, file.Stmts)
	has := func(roles ...role) bool {
		return slices.ContainsFunc(inner, func(s statement) bool { return slices.Contains(roles, s.role) })
	}
	if !has(roleTest) || !has(roleGate, roleOnline, roleSlow) || has(roleUnknown) {
		return nil
	}
	programs := statement{text: `export PATH="$PWD/node_modules/.bin:$PATH"`, plain: true}
	programs.role = roleState
	for i := range inner {
		inner[i].toolchain = "node"
	}
	return append([]statement{programs}, inner...)
}

// command returns the bash for the statements at some positions, with those that prepare the shell for them.
func (s ciStep) command(positions ...int) string {
	if len(positions) == 0 {
		return ""
	}
	lines, plain := slices.Clone(s.start), true
	for i, statement := range s.statements[:slices.Max(positions)+1] {
		if slices.Contains(positions, i) || statement.role == roleState && !statement.unknown {
			lines = appendLine(lines, statement.text)
			plain = plain && statement.plain
		}
	}
	whole := strings.Join(lines, "\n")
	if s.pipefail && strings.Contains(whole, " | ") {
		lines = slices.Insert(lines, 0, "set -o pipefail")
	}
	lines = append(runnerVariables(whole), lines...)
	if plain && !slices.ContainsFunc(s.start, isCompound) {
		return strings.Join(lines, " && ")
	}
	// Within a list, as the parts of a recipe are, "set -e" has no effect.
	return "bash -ec '" + strings.ReplaceAll(strings.Join(lines, "\n"), "'", `'\''`) + "'"
}

func appendLine(lines []string, line string) []string {
	if len(lines) > 0 && lines[len(lines)-1] == line && strings.HasPrefix(line, "export ") {
		return lines
	}
	return append(lines, line)
}

func isCompound(line string) bool {
	return !strings.HasPrefix(line, "export ") && !strings.HasPrefix(line, "cd ")
}

func needsUnknown(text string, env map[string]string) bool {
	for name, value := range env {
		named := strings.Contains(text, "$"+name) || strings.Contains(text, "${"+name+"}")
		if named && strings.Contains(value, workflow.Unknown) {
			return true
		}
	}
	return strings.Contains(text, workflow.Unknown)
}

// runnerVariables sets those of the runner's variables that a script names.
func runnerVariables(script string) []string {
	var lines []string
	for _, variable := range []string{
		`GITHUB_WORKSPACE="$PWD"`, `RUNNER_TEMP="$HOME"`, "RUNNER_OS=Linux", "GITHUB_ENV=/dev/null",
		"GITHUB_PATH=/dev/null", "GITHUB_OUTPUT=/dev/null", "GITHUB_STEP_SUMMARY=/dev/null",
	} {
		if name, _, _ := strings.Cut(variable, "="); strings.Contains(script, name) {
			lines = append(lines, "export "+variable)
		}
	}
	return lines
}

// exports sets a step's variables, but for those that would colour the output or move the Python environment.
func exports(env map[string]string) []string {
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		own := oneOf(name, "CI HOME PATH UV_SYSTEM_PYTHON UV_PYTHON UV_PROJECT_ENVIRONMENT VIRTUAL_ENV RUSTC_WRAPPER")
		unknown := strings.Contains(env[name], workflow.Unknown)
		if own || unknown || !syntax.ValidName(name) || strings.Contains(name, "COLOR") {
			continue
		}
		setting := name + "=" + quoteValue(env[name])
		if oneOf(name, "NODE_OPTIONS PYTEST_ADDOPTS") { // the proof asks for reports through these
			setting += `" $` + name + `"`
		}
		if name == "PYTHONPATH" {
			setting += `"${PYTHONPATH:+:$PYTHONPATH}"`
		}
		settings = append(settings, setting)
	}
	if settings == nil {
		return nil
	}
	return []string{"export " + strings.Join(settings, " ")}
}

// quoteValue makes text one word of bash, in which only the runner's two folders are expanded.
func quoteValue(text string) string {
	for _, folder := range []string{workflow.Workspace, workflow.Temp} {
		if pieces := strings.Split(text, folder); len(pieces) > 1 {
			for i, piece := range pieces {
				if piece != "" {
					pieces[i] = quoteValue(piece)
				}
			}
			return strings.Join(pieces, `"`+folder+`"`)
		}
	}
	return Quote(text)
}

// title names a statement of the step for people.
func (s ciStep) title(position int) string {
	return shortTitle(cmp.Or(s.name, s.statements[position].text))
}

func shortTitle(text string) string {
	const most = 80
	line, _, _ := strings.Cut(strings.ReplaceAll(text, workflow.Unknown, "…"), "\n")
	if letters := []rune(line); len(letters) > most {
		return string(letters[:most-1]) + "…"
	}
	return line
}
