package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/issueresolver/issue-resolver/resolver/git"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/interrupt"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

// push returns the commit that it pushed, which is the same whenever it is
// repeated, also in a resumed run.
func (p Publisher) push(
	ctx context.Context, task record.Task, branch record.Branch, tree, message string, parents []string,
) (string, error) {
	if branch.Name == p.DefaultBranch {
		return "", errors.New("the bot never pushes to the default branch")
	}
	if len(parents) == 1 && tree == p.Git.TreeOf(parents[0]) {
		return parents[0], p.pushCommit(ctx, parents[0], branch)
	}
	if branch.Rules.Has(github.RuleNoForcePush) {
		parents = p.keeping(branch.Head, parents)
	}
	commit, err := p.Git.WriteCommit(git.Commit{
		Tree:    tree,
		Parents: parents,
		Message: fitMessage(branch.Rules, message, p.Title, p.Number),
		Author:  git.Person{Name: p.Author.Name, Email: p.Author.Email},
		Time:    p.Log.Since(0)[0].Time,
	})
	if err != nil {
		return "", err
	}
	if !task.Signed && !p.Settings.Sign {
		// A branch that demands signatures itself says so at once.
		err := p.pushCommit(ctx, commit, branch)
		if git.RefusalOf(err) != git.RefusedSignature {
			return commit, err
		}
	}
	signed, err := p.sign(ctx, commit)
	if interrupt.HandedOver(ctx, err) {
		return "", interrupt.ErrHandedOver
	} else if err != nil {
		// An unsigned commit can still be signed by a person, or squashed.
		record.Tellf(p.Log, "The commit could not be signed: %s", record.Plain(err.Error()))
	}
	commit = cmp.Or(signed, commit)
	return commit, p.pushCommit(ctx, commit, branch)
}

func (p Publisher) pushCommit(ctx context.Context, commit string, branch record.Branch) error {
	return p.Writer.Do(ctx, func(*github.Client) error { return p.Git.Push(ctx, commit, branch.Name, branch.Head) })
}

// keeping returns parents for a commit that follows head instead of replacing it.
func (p Publisher) keeping(head string, parents []string) []string {
	commit, err := p.Git.Commit(head)
	switch {
	case err != nil || slices.Contains(parents, head):
		return parents
	case len(commit.Parents) > 0 && commit.Parents[0] == parents[0]:
		return slices.Concat([]string{head}, parents[1:])
	}
	return slices.Concat(parents, []string{head})
}

// fitMessage returns the first form of a message that the rules allow: as it is,
// as a conventional commit, or under the title. It keeps all that the message says.
func fitMessage(rules github.Rules, message, title string, number int) string {
	types := []string{"", "fix: ", "chore: "}
	if strings.Contains(message, skipCI) {
		types = []string{"", "chore: ", "fix: "}
	}
	underTitle := markdown.Title(title, markdown.Options{}) + "\n\n" + message
	underNumber := fmt.Sprintf("Work on %s\n\n%s", workedOn(number), message)
	for _, plain := range []string{message, underTitle, underNumber} {
		forms := []string{plain}
		first, size := utf8.DecodeRuneInString(plain)
		for _, kind := range types {
			forms = append(forms, kind+string(unicode.ToLower(first))+plain[size:])
		}
		for _, form := range forms {
			if _, broken := rules.Broken(github.RuleCommitMessage, form); !broken {
				return form
			}
		}
	}
	return message
}
