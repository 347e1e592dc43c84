package trigger

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

// namesIn returns the bot's names that occur in a text. It parses nothing, so it is
// cheap enough for a stranger's text.
func (r Rules) namesIn(body string) ([]string, error) {
	lower := strings.ToLower(body)
	names := slices.DeleteFunc(append([]string{r.Command}, r.Names...), func(name string) bool {
		return name == "" || !strings.Contains(lower, strings.ToLower(name))
	})
	if len(names) == 0 {
		return nil, NoCommand
	}
	if markdown.HasMarker(body, markdown.MarkerPrefix) {
		return nil, FromBot // with a personal token, the bot looks like a person
	}
	return names, nil
}

// commandIn finds the first command in the writer's own words. All that follows
// it is an instruction for the model, never an option.
func (r Rules) commandIn(body string, onPullRequest bool) (Trigger, error) {
	names, err := r.namesIn(body)
	if err != nil {
		return Trigger{}, err
	}
	body = strings.TrimPrefix(body, "\uFEFF")
	offset := 0
	for line := range strings.Lines(markdown.Prose(body)) {
		if start, end := findName(line, names); start >= 0 {
			t := interpret(markdown.Visible(body[offset+end:]), onPullRequest)
			if t.Kind == Fix && strings.TrimSpace(line[:start]) != "" {
				t.Instruction = strings.TrimSpace(markdown.Visible(body[offset:])) // the name is part of a sentence
			}
			return t, nil
		}
		offset += len(line)
	}
	return Trigger{}, NoCommand
}

// findName finds a name that begins the line or, being an @name, stands anywhere
// in it. start is -1 if there is none.
func findName(line string, names []string) (start, end int) {
	first := len(line) - len(strings.TrimLeftFunc(line, unicode.IsSpace))
	for start = first; start < len(line); start++ {
		if start > first && (line[start] != '@' || !strings.ContainsRune(" \t(", rune(line[start-1]))) {
			continue
		}
		for _, name := range names {
			for _, form := range []string{name + botSuffix, name} {
				end = start + len(form)
				if end <= len(line) && strings.EqualFold(line[start:end], form) && endsName(line[end:]) {
					return start, end
				}
			}
		}
	}
	return -1, -1
}

// endsName tells "/resolver." from "/resolver.yml" and "/resolver/config.go".
func endsName(rest string) bool {
	next, size := utf8.DecodeRuneInString(strings.TrimLeft(rest, punctuation))
	return size == 0 || unicode.IsSpace(next)
}

const punctuation = ",.:;!?)"

func interpret(rest string, onPullRequest bool) Trigger {
	rest = strings.TrimSpace(strings.TrimLeft(rest, punctuation))
	line, _, _ := strings.Cut(rest, "\n")
	words := strings.Fields(strings.ToLower(line))
	if len(words) > 0 {
		switch verb := strings.TrimRight(words[0], punctuation); {
		case verb == "stop" && (verb != words[0] || onlyPoliteness(words[1:])):
			return Trigger{Kind: Stop, Cause: Commanded}
		case verb == "review" && (onPullRequest || len(words) == 1):
			instruction := strings.TrimSpace(rest[len(strings.Fields(line)[0]):])
			return Trigger{Kind: Review, Cause: Commanded, Instruction: instruction}
		case (verb == "help" || verb == "--help") && !slices.ContainsFunc(words[1:], saysMore):
			return Trigger{Kind: Help, Cause: Commanded}
		case verb == "plan" && strings.EqualFold(strings.TrimRight(rest, punctuation), verb):
			return Trigger{Kind: Plan, Cause: Commanded}
		case verb == "plan" && (verb != words[0] || len(words) == 1 || followsVerb(words[1])):
			return Trigger{Kind: Plan, Cause: Commanded, Instruction: rest} // "plan the migration" needs its verb
		}
	}
	return Trigger{Kind: Fix, Cause: Commanded, Instruction: rest}
}

// followsVerb tells "plan the migration" from "plan selection is broken", where the plan is the product's.
func followsVerb(word string) bool {
	const words = `a an the this that these those it my our your its some all both each only just
		how what where which whether why for to with without out on around ahead before
		first again anew please carefully - — :`
	return slices.Contains(strings.Fields(words), cmp.Or(strings.TrimRight(word, punctuation), word))
}

// saysMore tells "help me, please" from "help me fix this".
func saysMore(word string) bool {
	return !slices.Contains([]string{"", "me", "please", "thanks"}, strings.TrimRight(word, punctuation))
}

// onlyPoliteness tells "stop now, please" from "stop logging passwords".
func onlyPoliteness(words []string) bool {
	filler := []string{"", "please", "now", "it", "this", "that", "the", "run", "work", "working", "thanks"}
	for _, word := range words {
		bare := strings.TrimRight(word, punctuation)
		switch {
		case word == "-" || word == "—":
			return true
		case !slices.Contains(filler, bare):
			return false
		case bare != word:
			return true // a reason may follow
		}
	}
	return true
}
