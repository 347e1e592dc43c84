package threads

import (
	"fmt"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

const maxReply = 8000

// Status is what became of a thread.
type Status string

// The answers that a thread can get.
const (
	Fixed    Status = "fixed"
	Answered Status = "answered"
	Declined Status = "declined"
	Question Status = "question"
)

// Answer is the model's word on one thread.
type Answer struct {
	ID     int64  `json:"id" jsonschema:"the thread's id"`
	Status Status `json:"status" enum:"fixed,answered,declined,question"`
	Reply  string `json:"reply" jsonschema:"a sentence or two"`
}

// Faults lists, by thread, why a set of answers will not do.
type Faults struct {
	Missing, Unknown, Repeated, Unexplained []int64
	// Unchanged are called fixed, though nothing has changed.
	Unchanged []int64
}

// Check returns nil if each thread has exactly one answer that can be true.
func Check(asks []Ask, answers []Answer, changed bool) *Faults {
	var f Faults
	given := map[int64]int{}
	for _, ask := range asks {
		given[ask.Thread] = 0
	}
	for _, answer := range answers {
		count, asked := given[answer.ID]
		switch {
		case !asked:
			f.Unknown = append(f.Unknown, answer.ID)
			continue
		case count == 1:
			f.Repeated = append(f.Repeated, answer.ID)
		case answer.Status == Fixed && !changed:
			f.Unchanged = append(f.Unchanged, answer.ID)
		case answer.Status != Fixed && strings.TrimSpace(answer.Reply) == "":
			f.Unexplained = append(f.Unexplained, answer.ID)
		}
		given[answer.ID]++
	}
	for _, ask := range asks {
		if given[ask.Thread] == 0 && !ask.Optional {
			f.Missing = append(f.Missing, ask.Thread)
		}
	}
	if len(slices.Concat(f.Missing, f.Unknown, f.Repeated, f.Unexplained, f.Unchanged)) == 0 {
		return nil
	}
	return &f
}

// Text returns the reply. fix is the sentence that says where a fix can be found.
func (a Answer) Text(fix string) string {
	lead := map[Status]string{Fixed: fix, Declined: "**Not changed.**", Question: "**A question.**"}[a.Status]
	return strings.TrimSpace(lead + "\n\n" + markdown.Harmless(markdown.Shorten(a.Reply, maxReply), markdown.Options{}))
}

// Tally counts answers, as in "2 fixed, 1 declined".
func Tally(answers []Answer) string {
	counts := map[Status]int{}
	for _, answer := range answers {
		counts[answer.Status]++
	}
	var parts []string
	for _, status := range []Status{Fixed, Answered, Declined, Question} {
		if counts[status] > 0 {
			words := strings.Replace(string(status), "question", "with a question", 1)
			parts = append(parts, fmt.Sprint(counts[status], " ", words))
		}
	}
	return strings.Join(parts, ", ")
}
