package config

import (
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"
)

// BranchPrefix starts the name of every branch that the bot makes.
type BranchPrefix string

// parseBranchPrefix reads "bot" as "bot/", since nobody wants a branch named botissue-7.
func parseBranchPrefix(text string) (BranchPrefix, error) {
	prefix := text
	if last, _ := utf8.DecodeLastRuneInString(text); unicode.IsLetter(last) || unicode.IsDigit(last) {
		prefix += "/"
	}
	if plumbing.NewBranchReferenceName(prefix+"issue-1").Validate() != nil {
		return "", fmt.Errorf("git allows no branch name that starts with %q; use one such as bot/", text)
	}
	return BranchPrefix(prefix), nil
}
