package trigger

import (
	"fmt"
	"strings"
)

// MayCommand reports whether a text names the bot. It is cheap enough for a stranger's text.
func (r Rules) MayCommand(body string) bool {
	_, err := r.withDefaults().namesIn(body)
	return err == nil
}

// Steers reports whether a writer's comment asks for work in words that a run
// under way can follow. The bare command has none.
func (r Rules) Steers(body string, onPullRequest bool) bool {
	t, err := r.withDefaults().commandIn(body, onPullRequest)
	return err == nil && t.Kind == Fix && t.Instruction != ""
}

// Stops reports whether a writer's comment asks to stop.
func (r Rules) Stops(body string) bool {
	t, err := r.withDefaults().commandIn(body, false)
	return err == nil && t.Kind == Stop
}

// IsOfComment reports whether a Key is that of a comment in a conversation.
func IsOfComment(key string, id int64) bool {
	return strings.HasSuffix(key, fmt.Sprint("/comment:", id))
}
