package record

import "fmt"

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
