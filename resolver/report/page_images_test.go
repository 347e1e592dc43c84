package report_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/resolver/report"
)

func TestThePageShowsTheLatestScreenshotsAndNoOtherKindOfFile(t *testing.T) {
	var events []event.Event
	for _, image := range []llm.Image{
		{MediaType: "image/jpeg", Data: make([]byte, 9<<20)},
		{MediaType: "image/svg+xml", Data: []byte("<svg/>")},
		{MediaType: `image/png" onerror="x`, Data: []byte("a")},
		{MediaType: "image/png", Data: []byte("abc")},
	} {
		call := llm.Call{ID: image.MediaType, Name: "browser", Arguments: `{"action":"screenshot"}`}
		events = append(events,
			event.Event{Payload: event.Reply{Message: llm.Message{Calls: []llm.Call{call}}}},
			event.Event{Payload: event.Observation{CallID: call.ID, Text: "A screenshot.", Images: []llm.Image{image}}})
	}
	var page strings.Builder
	if err := report.Summarize(events).WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{"<img": 1, `src="data:image/png;base64,YWJj"`: 1, "in the log only": 1} {
		if got := strings.Count(page.String(), text); got != want {
			t.Errorf("the page has %q %d times, want %d", text, got, want)
		}
	}
}
