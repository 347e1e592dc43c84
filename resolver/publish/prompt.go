package publish

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Prompt names the first branch for a workflow's prompt on a base, however the prompt's lines are wrapped.
func (n Names) Prompt(prompt, base string) string {
	words := strings.Join(strings.Fields(prompt), " ")
	return fmt.Sprintf("%stask-%.5x", n, sha256.Sum256([]byte(base+"\n"+words)))
}

// Nth names the nth branch for an issue or a prompt, from 1, after the first.
func Nth(first string, nth int) string {
	if nth == 1 {
		return first
	}
	return fmt.Sprintf("%s-%d", first, nth)
}
