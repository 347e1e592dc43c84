package stuck_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/stuck"
)

func ran(prose, command, result string) []event.Payload {
	call := llm.Call{Name: "bash", Arguments: fmt.Sprintf(`{"command":%q}`, command)}
	return []event.Payload{
		event.Reply{Message: llm.Message{Text: prose, Calls: []llm.Call{call}}},
		event.Observation{Text: result, IsError: strings.HasPrefix(result, "error")},
	}
}

func TestDetector(t *testing.T) {
	for name, test := range map[string]struct {
		step func(i int) []event.Payload
		want string
	}{
		"the same action": {func(int) []event.Payload { return ran("", "ls", "a") }, "3 nudge repeat, 6 stop repeat"},
		"reworded": {func(i int) []event.Payload {
			return ran(fmt.Sprint("try ", i), fmt.Sprintf("# attempt %d\ngo%stest", i, strings.Repeat(" ", i+1)), fmt.Sprintf("FAIL 0.%ds", i))
		}, "3 nudge repeat, 6 stop repeat"},
		"the same error": {func(i int) []event.Payload {
			return ran("", fmt.Sprint("python try", i), "error: no module named numpy")
		}, "4 nudge error, 8 stop error"},
		"alternating": {func(i int) []event.Payload { return ran("", fmt.Sprint("cat ", i%2), "x") }, "6 nudge alternate, 12 stop alternate"},
		"talk": {func(i int) []event.Payload {
			return []event.Payload{event.Reply{Message: llm.Message{Text: fmt.Sprint(i)}}}
		}, "3 nudge talk, 6 stop talk"},
		"overflow": {func(int) []event.Payload { return []event.Payload{event.Condensation{Overflow: true}} }, "3 stop overflow"},
		"refusals": {func(i int) []event.Payload {
			return []event.Payload{ran("", fmt.Sprint("sudo ", i), "")[0], event.Rejection{}}
		}, "5 stop refusals"},
		"polling":           {func(int) []event.Payload { return ran("", "sleep 0.5; cat job.log", "working") }, ""},
		"polling in Python": {func(int) []event.Payload { return ran("", "python -c 'import time; time.sleep(9)'; cat log", "") }, ""},
		"no real sleep":     {func(int) []event.Payload { return ran("", "sleep 0; grep -rn sleep .", "a") }, "3 nudge repeat, 6 stop repeat"},
		"other missing files": {func(i int) []event.Payload {
			return ran("", fmt.Sprint("cat ", i), fmt.Sprintf("error: open /tmp/project/%d.go: no such file", i))
		}, ""},
		"other temporary folders": {func(i int) []event.Payload {
			return ran("", "go test", fmt.Sprintf("FAIL /tmp/TestA%d/001/a /tmp/pytest-of-a/pytest-%d/a", i, i))
		}, "3 nudge repeat, 6 stop repeat"},
		"other pictures": {func(i int) []event.Payload {
			return []event.Payload{ran("", "scroll", "")[0], event.Observation{Images: []llm.Image{{Data: []byte{byte(i)}}}}}
		}, ""},
		"progress":         {func(i int) []event.Payload { return ran("", "cat job.log", fmt.Sprint(i, " done")) }, ""},
		"searches in vain": {func(i int) []event.Payload { return ran("", fmt.Sprint("grep x", i), "error: exit 1") }, ""},
		"the user speaks":  {func(int) []event.Payload { return append(ran("", "ls", "a"), event.Message{Text: "again"}) }, ""},
	} {
		var detector stuck.Detector
		var got []string
		for i := 1; i <= 30; i++ {
			for _, payload := range test.step(i) {
				detector.Apply(event.Event{Payload: payload})
			}
			loop, looping := detector.Check()
			if loop.Stop {
				got = append(got, fmt.Sprintf("%d stop %s", i, loop.Name))
				break
			} else if looping {
				got = append(got, fmt.Sprintf("%d nudge %s", i, loop.Name))
				detector.Apply(event.Event{Payload: event.Message{Cause: stuck.Cause}})
			}
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
