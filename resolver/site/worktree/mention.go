package worktree

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/issueresolver/issue-resolver/resolver/git"
)

// Mention is a path that the agent spelled out. Git's index alone cannot tell
// `git add PATH` from `git add -A`.
type Mention struct {
	Verb Verb
	// Path is relative to the root if it was Written, and else to an unknown folder.
	Path string
}

// Verb is what the agent did with a path that it spelled out.
type Verb int

// The verbs.
const (
	Written  Verb = iota // with a file tool
	Staged               // with git add or git mv
	Unstaged             // with git rm --cached
)

// Mentions returns the paths that a shell script gives to git by name. A word
// that the shell would expand, such as `*`, names nothing.
func Mentions(script, root string) []Mention {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	var mentions []Mention
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			mentions = append(mentions, gitOperands(literals(call.Args), root)...)
		}
	}
	return mentions
}

// literals returns the words that are plain text, without their quotes.
func literals(words []*syntax.Word) []string {
	var texts []string
	for _, word := range words {
		if isPlain(word) {
			fields, _ := expand.Fields(&expand.Config{}, word) // only expansions fail
			texts = append(texts, fields...)
		}
	}
	return texts
}

func isPlain(word *syntax.Word) bool {
	for node := range syntax.Preorder(word) {
		switch node.(type) {
		case *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			return false
		}
	}
	return !syntax.SplitBraces(&syntax.Word{Parts: slices.Clone(word.Parts)})
}

func gitOperands(words []string, root string) []Mention {
	git := slices.IndexFunc(words, func(word string) bool { return path.Base(word) == "git" })
	if git < 0 {
		return nil
	}
	verbs := map[string]Verb{"add": Staged, "stage": Staged, "mv": Staged, "update-index": Staged}
	if slices.Contains(words, "--cached") {
		verbs["rm"] = Unstaged
	}
	var mentions []Mention
	var verb Verb
	begun := false
	for _, word := range words[git+1:] {
		if !begun {
			verb, begun = verbs[word]
			continue
		}
		name := strings.TrimPrefix(path.Clean(word), root+"/")
		for strings.HasPrefix(name, "../") {
			name = name[len("../"):]
		}
		mentions = append(mentions, Mention{verb, name})
	}
	return mentions
}

// mentioned is a set of mentions.
type mentioned map[Mention]bool

// covers reports whether the agent named a file, or a folder above it that is
// within scope: `git add src` does not name src/__pycache__.
func (m mentioned) covers(verb Verb, name, scope string) bool {
	for _, candidate := range append([]string{name}, git.ParentDirs(name)...) {
		if !strings.HasPrefix(candidate+"/", scope) {
			break
		}
		for more := true; more; _, candidate, more = strings.Cut(candidate, "/") {
			if m[Mention{verb, candidate}] {
				return true
			}
		}
	}
	return false
}
