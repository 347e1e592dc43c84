package record

import (
	"fmt"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

const maxCode, maxPlain = 200, 600

// Notice is one line of Markdown that a maintainer should know. Any text in it
// that is not the bot's own has been through Code or Plain.
type Notice string

// Topic implements Fact.
func (Notice) Topic() string { return "notice" }

// Noticef formats a notice.
func Noticef(format string, values ...any) Notice { return Notice(fmt.Sprintf(format, values...)) }

// Tell adds notices to a log. A log that cannot take them fails the run at its next event.
func Tell(log *event.Log, notices ...Notice) {
	for _, notice := range notices {
		_ = Append(log, notice)
	}
}

// Tellf formats a notice and adds it to a log.
func Tellf(log *event.Log, format string, values ...any) { Tell(log, Noticef(format, values...)) }

// Code sets untrusted text as code, for a notice.
func Code(untrusted string) string { return markdown.Code(text.Line(untrusted, maxCode)) }

// Plain makes untrusted text harmless, for a notice.
func Plain(untrusted string) string { return markdown.Inline(text.Line(untrusted, maxPlain)) }
