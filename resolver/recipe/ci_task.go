package recipe

import (
	"path"
	"slices"
	"strings"
)

// task judges a named script by its name and by what it runs.
func (c classifier) task(name, body string) purpose {
	key := [3]string{c.dir, name, body}
	if found, done := c.tasks[key]; done {
		return found
	}
	named := purposeOfName(name)
	if body == "" || c.depth >= maxTaskDepth {
		return named
	}
	c.tasks[key] = named // for a task that calls itself
	c.depth++
	c.tasks[key] = weigh(named, c.script(body))
	return c.tasks[key]
}

// weigh decides between what a task's name says and what it was seen to run.
func weigh(named, runs purpose) purpose {
	named.toolchain, named.runner = runs.toolchain, runs.runner && named.role == roleTest
	switch {
	case named.role == roleOnline, named.role == roleSlow:
		return named
	case named.role == roleUnknown && runs.role < rolePrepare:
		return named
	case named.role == roleUnknown:
		return runs
	case named.role == roleTest && oneOf(named.word, "cover coverage cov") && runs.role != roleUnknown:
		return runs
	case named.role == roleTest && (runs.role == roleSlow || runs.role == roleSystem && runs.word == "docker"):
		return runs
	case named.role == roleTest:
		return named
	case runs.role == roleOnline, runs.role == roleTest && named.role != roleInstall:
		return runs
	}
	return named
}

// packageScript judges a call of npm or one of its like.
func (c classifier) packageScript(manager string, arguments []string) purpose {
	c = c.in(optionValue(arguments, "--prefix --cwd --dir -C"))
	words := fromOperand(arguments)
	switch verb := first(words); {
	case oneOf(verb, "ci install i add update up upgrade link rebuild clean-install uninstall remove global"),
		verb == "" && manager == "yarn":
		return purpose{role: roleInstall, word: "install"}
	case oneOf(verb, "ls list why cache store config set info view"):
		return purpose{}
	case oneOf(verb, "exec dlx x"):
		return c.wrapped(manager, fromOperand(words[1:]))
	case verb == "t", verb == "test" && manager == "bun":
		return purpose{role: roleTest, word: "test", runner: true}
	case verb == "pack":
		return purpose{role: roleBuild, word: verb}
	case oneOf(verb, "run run-script"):
		words = fromOperand(words[1:])
	case verb == "workspace" && len(words) > 2:
		return purposeOfName(strings.Join(words[2:], " "))
	}
	if body := c.scriptBody(first(words)); body != "" {
		return c.task(words[0], body)
	}
	if len(words) == 0 || manager == "npm" {
		return purposeOfName(first(words))
	}
	if oneOf(words[0], "test install") { // a script of the workspace's members, not the system's program
		return purposeOfName(words[0])
	}
	return c.command(words)
}

// packageScripts judges the scripts that match some patterns.
func (c classifier) packageScripts(patterns []string) purpose {
	found := purpose{role: roleUnknown}
	for _, pattern := range patterns {
		name := strings.TrimPrefix(pattern, "npm:")
		if next := c.task(name, c.scriptBody(name)); next.role > found.role {
			found = next
		}
	}
	return found
}

// scriptBody returns a script of package.json, between those that npm runs before and after it.
func (c classifier) scriptBody(name string) string {
	scripts, _ := c.tree.document(c.dir, "package.json").get("scripts").(map[string]any)
	if scripts[name] == nil {
		return ""
	}
	var bodies []string
	for _, key := range []string{"pre" + name, name, "post" + name} {
		body, _ := scripts[key].(string)
		bodies = appendNew(bodies, body)
	}
	return strings.Join(bodies, " && ")
}

// targets judges a call of Make or just.
func (c classifier) targets(program string, names []string) purpose {
	files := makefiles
	if program == "just" {
		files = justfiles
	}
	var rules string
	for _, name := range files {
		rules += c.tree.text(path.Join(c.dir, name))
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.Contains(name, "$") })
	if len(names) == 0 {
		all := slices.DeleteFunc(makeTargets(rules), func(name string) bool { return name[0] == '.' })
		return weigh(purpose{role: roleBuild, word: "build"}, c.task("", ruleBody(program, rules, first(all))))
	}
	var found purpose
	for _, name := range names {
		body := ruleBody(program, rules, name)
		next := c.task(name, body)
		switch {
		case name == "check" && (body == "" || c.task("", body).role != roleGate):
			next = purpose{role: roleTest, word: name} // as the GNU standards have it
		case name == "install" && c.task("", body).toolchain == "":
			next = purpose{role: roleSystem, word: name}
		case name == "all" && next.role < roleBuild:
			next = purpose{role: roleBuild, word: name}
		case name == "clean":
			next = purpose{role: rolePrepare, word: name}
		}
		if next.role > found.role {
			found = next
		}
	}
	return found
}

// ruleBody gives a rule as a script, near enough to judge it: a call for its prerequisites, and then its lines.
func ruleBody(program, rules, target string) string {
	var body strings.Builder
	inside := false
	for line := range strings.Lines(rules) {
		if line[0] == '\t' || line[0] == ' ' {
			if inside {
				body.WriteString(strings.TrimLeft(line, "\t @-+"))
			}
			continue
		}
		if line[0] == '#' || line[0] == '\n' {
			continue
		}
		inside = slices.Contains(makeTargets(line), target)
		_, needs, _ := strings.Cut(line, ":")
		if needs, _, _ = strings.Cut(needs, "#"); inside && strings.TrimSpace(needs) != "" {
			body.WriteString(program + " " + strings.Trim(needs, ":|\n") + "\n")
		}
	}
	return strings.NewReplacer("$(MAKE)", "make", "$(GO)", "go", "$(PYTHON)", "python", "$$", "$").Replace(body.String())
}
