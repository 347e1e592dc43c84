package record

import (
	"fmt"

	"github.com/issueresolver/issue-resolver/agentcore/event"
)

// Steering is a writer's comment that a run has taken while it was under way.
type Steering struct {
	Comment int64  `json:"comment"`
	Author  string `json:"author"`
	URL     string `json:"url"`
	Text    string `json:"text"`
}

// Topic implements Fact.
func (Steering) Topic() string { return "steering" }

// Link names the comment in Markdown, and notifies nobody.
func (s Steering) Link() string { return fmt.Sprintf("[%s's comment](%s)", Plain(s.Author), s.URL) }

// All returns the facts of a type in a log, oldest first.
func All[F Fact](log *event.Log) (facts []F) {
	for _, e := range log.Since(0) {
		if fact, ok := Read[F](e); ok {
			facts = append(facts, fact)
		}
	}
	return facts
}
