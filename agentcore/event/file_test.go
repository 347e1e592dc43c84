package event_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/security"
)

// everyKind is what testdata/v1.jsonl holds, with word in each place that takes text.
func everyKind(word string) []event.Payload {
	data := json.RawMessage(fmt.Sprintf(`{"nested":["%s"]}`, word))
	return []event.Payload{
		event.Briefing{Model: "p/m", System: word, Tools: []llm.ToolDefinition{{Name: "bash", Description: word, Schema: data}}},
		event.Message{Text: word, Images: []llm.Image{{MediaType: "image/png", Data: []byte{1, 2}}}, Cause: "proof"},
		event.Reply{
			Message: llm.Message{
				Role: llm.Assistant, Text: word, Native: &llm.Native{Model: "p/m", Data: data},
				Calls: []llm.Call{{ID: "c1", Name: word, Arguments: string(data)}},
			},
			Stop: llm.StopComplete, Model: "p/m", Usage: llm.Usage{Input: 1, CacheRead: 2, CacheWrite: 3, Output: 4}, Cost: 0.5,
		},
		event.Observation{CallID: "c1", Tool: word, Text: word, IsError: true, Data: data, Finished: true},
		event.Rejection{CallID: "c2", Tool: "bash", Assessment: security.Assessment{Risk: security.High, Rule: "push", Reason: word}},
		event.Condensation{KeepFrom: 3, Summary: word, Overflow: true},
		event.StatusChange{Status: event.Paused, Reason: "max-cost", Detail: word},
		event.Approval{CallID: "c3"},
		event.PolicyChange(security.Risky(security.Medium)),
		event.SideCall{Purpose: "summary", Model: "p/m", Usage: llm.Usage{Input: 5}, Cost: 0.25},
		event.Note{Topic: "stage", Text: word, Data: data},
	}
}

func write(t testing.TB, path string, mask event.Mask, payloads ...event.Payload) {
	t.Helper()
	log, err := event.OpenFile(path)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	log.SetMask(mask)
	for _, payload := range payloads {
		if err := log.Append(payload); err != nil {
			t.Fatal(err)
		}
	}
}

func payloads(t testing.TB, path string) []event.Payload {
	t.Helper()
	events, err := event.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	list := []event.Payload{}
	for _, e := range events {
		list = append(list, e.Payload)
	}
	return list
}

func fixture(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func saved(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "events.jsonl")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestVersion1OpensWhole(t *testing.T) {
	clean := fixture(t)
	windows := append([]byte("\ufeff"), bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n\r\n"))...)
	for _, data := range [][]byte{clean, windows} {
		if diff := cmp.Diff(everyKind("word"), payloads(t, saved(t, data))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestALogCutAnywhereKeepsItsWholeEventsAndGoesOn(t *testing.T) {
	data, last := fixture(t), event.Note{Topic: "after"}
	for size := 0; size <= len(data); size++ {
		if size%11 != 0 && !bytes.Contains(data[max(size-2, 0):min(size+2, len(data))], []byte("\n")) {
			continue
		}
		whole := bytes.Count(data[:min(size+1, len(data))], []byte("\n"))
		path := saved(t, data[:size])
		write(t, path, nil, last)
		if diff := cmp.Diff(append(everyKind("word")[:whole], last), payloads(t, path)); diff != "" {
			t.Fatalf("cut at %d: %s", size, diff)
		}
	}
}

func TestADamagedOrNewerLogIsRefusedAndLeftAlone(t *testing.T) {
	lines := strings.SplitAfter(string(fixture(t)), "\n")
	for content, want := range map[string]string{
		lines[0] + "{\"v\":1,\"se\n" + lines[1]:        "line 2 cannot be read",
		lines[0] + lines[2]:                            "line 2 holds event 2",
		strings.Replace(lines[0], `"v":1`, `"v":3`, 1): "upgrade",
		"my shopping list":                             "line 1 cannot be read",
	} {
		path := saved(t, []byte(content))
		if _, err := event.OpenFile(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if after, _ := os.ReadFile(path); string(after) != content {
			t.Errorf("the file was changed to %q", after)
		}
	}
}

func TestALogHasOneWriter(t *testing.T) {
	path := saved(t, nil)
	first, err := event.OpenFile(path)
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	if _, err := event.OpenFile(path); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Errorf("got %v", err)
	}
}

func TestNoFieldEscapesTheMask(t *testing.T) {
	path := saved(t, nil)
	write(t, path, strings.NewReplacer("hunter2", "word").Replace, everyKind("hunter2")...)
	want := everyKind("word")
	reply := want[2].(event.Reply)
	reply.Message.Native = nil
	want[2] = reply
	if diff := cmp.Diff(want, payloads(t, path)); diff != "" {
		t.Error(diff)
	}
}

func TestSubscribersSeeEventsInOrderAndMayAppend(t *testing.T) {
	var log event.Log
	var seen []int
	log.Subscribe(func(e event.Event) {
		if e.Seq == 0 {
			_ = log.Append(event.Note{})
		}
	})
	cancel := log.Subscribe(func(e event.Event) { seen = append(seen, e.Seq) })
	_ = log.Append(event.Note{})
	cancel()
	_ = log.Append(event.Note{})
	if diff := cmp.Diff([]int{0, 1}, seen); diff != "" {
		t.Error(diff)
	}
}

func FuzzOpenFile(f *testing.F) {
	f.Add(fixture(f))
	f.Add(fixture(f)[:400])
	f.Fuzz(func(t *testing.T, data []byte) {
		path := saved(t, data)
		before, err := event.ReadFile(path)
		if err != nil {
			return
		}
		write(t, path, nil, event.Note{})
		if after := payloads(t, path); len(after) != len(before)+1 {
			t.Errorf("%d events became %d", len(before), len(after))
		}
	})
}
