package security

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// isOneOf reports whether word is in list, whose words are separated by white space.
func isOneOf(word, list string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == word {
			return true
		}
	}
	return false
}

// arguments are a command's, split by the usual conventions.
type arguments struct {
	options  map[string]string
	operands []string
}

// parseArgs splits args. The options in the list valued take a value.
func parseArgs(args []string, valued string) arguments {
	parsed := arguments{options: map[string]string{}}
	for len(args) > 0 {
		rest, ended := parsed.takeOptions(args, valued)
		if ended || len(rest) == 0 {
			parsed.operands = append(parsed.operands, rest...)
			break
		}
		parsed.operands, args = append(parsed.operands, rest[0]), rest[1:]
	}
	return parsed
}

// parseLeading is parseArgs for programs whose options end at the first operand.
func parseLeading(args []string, valued string) arguments {
	parsed := arguments{options: map[string]string{}}
	parsed.operands, _ = parsed.takeOptions(args, valued)
	return parsed
}

func (a arguments) takeOptions(args []string, valued string) (rest []string, ended bool) {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		if args[0] == "--" {
			return args[1:], true
		}
		wantsValue := a.takeOption(args[0], valued)
		args = args[1:]
		if wantsValue != "" && len(args) > 0 {
			a.options[wantsValue], args = args[0], args[1:]
		}
	}
	return args, false
}

// takeOption reads one word of options, and returns the one whose value is the next word.
func (a arguments) takeOption(word, valued string) string {
	if strings.HasPrefix(word, "--") {
		name, value, joined := strings.Cut(word, "=")
		a.options[name] = value
		if !joined && isOneOf(name, valued) {
			return name
		}
		return ""
	}
	for i := 1; i < len(word); i++ {
		name := "-" + word[i:i+1]
		a.options[name] = ""
		if isOneOf(name, valued) {
			a.options[name] = word[i+1:]
			if i+1 == len(word) {
				return name
			}
			break
		}
	}
	return ""
}

// option returns the value of the first option of the list that is present.
func (a arguments) option(names string) (string, bool) {
	for name := range strings.FieldsSeq(names) {
		if value, ok := a.options[name]; ok {
			return value, true
		}
	}
	return "", false
}

func (a arguments) has(names string) bool {
	_, ok := a.option(names)
	return ok
}

// withoutValues drops options and the values of those in the list valued, for
// programs whose short options are words, such as Maven's -pl.
func withoutValues(args []string, valued string) (operands []string) {
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") && !isOneOf(at(args, i-1), valued) {
			operands = append(operands, arg)
		}
	}
	return operands
}

// from returns words[i:], or nothing if there are too few.
func from(words []string, i int) []string { return words[min(i, len(words)):] }

// at returns words[i], or "" if there are too few.
func at(words []string, i int) string {
	if i < 0 || i >= len(words) {
		return ""
	}
	return words[i]
}

// commandPatterns are the first words of commands.
type commandPatterns [][]string

func parseCommandPatterns(setting string, entries []string) (commandPatterns, error) {
	var patterns commandPatterns
	for _, entry := range entries {
		words := strings.Fields(entry)
		if len(words) == 0 || strings.ContainsAny(entry, "|&;<>()'\"`") {
			return nil, fmt.Errorf("%s: %q is not the start of one command: write plain words, like docker compose",
				setting, entry)
		}
		if len(words) > 1 && words[len(words)-1] == "*" {
			words = words[:len(words)-1]
		}
		words[0] = programName(words[0])
		patterns = append(patterns, words)
	}
	return patterns, nil
}

// match also tries the command without its options, so that "git commit" finds "git -C dir commit".
func (patterns commandPatterns) match(c call) bool {
	return slices.ContainsFunc(patterns, func(pattern []string) bool {
		starts := func(args []string) bool {
			return len(args) >= len(pattern)-1 && slices.EqualFunc(pattern[1:], args[:len(pattern)-1], matchWord)
		}
		return matchWord(pattern[0], c.name) && (starts(c.args) || starts(c.subcommand()))
	})
}

// matchWord is path.Match in which a star crosses slashes.
func matchWord(pattern, word string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(word, "/", "\x00"))
	return matched || pattern == word
}
