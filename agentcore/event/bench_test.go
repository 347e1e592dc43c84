package event_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/secret"
)

// steps alternates calls with results of about 1.4 kB, the mean of real runs.
func steps(count int) []event.Payload {
	output := strings.Repeat("src/app/models.py:120:    return self.name == \"x\"\n", 28)
	var list []event.Payload
	for i := 0; len(list) < count; i++ {
		call := llm.Call{ID: fmt.Sprint("call_", i), Name: "bash", Arguments: `{"command": "grep -rn name src/app"}`}
		list = append(list,
			event.Reply{Message: llm.Message{Role: llm.Assistant, Text: "I will look for the name.", Calls: []llm.Call{call}}, Model: "p/m", Usage: llm.Usage{Input: 10, Output: 10}},
			event.Observation{CallID: call.ID, Tool: "bash", Text: output, Data: []byte(`{"exit_code":0}`)})
	}
	return list
}

func BenchmarkAppend(b *testing.B) {
	log, err := event.OpenFile(filepath.Join(b.TempDir(), "events.jsonl"))
	if err != nil {
		b.Fatal(err)
	}
	defer log.Close()
	secrets := secret.NewRegistry()
	secrets.Hide("sk-a-model-key-0123456789")
	log.SetMask(secrets.Mask)
	for i, pair := 0, steps(2); b.Loop(); i++ {
		if err := log.Append(pair[i%2]); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkOpen(b *testing.B) {
	for _, count := range []int{90, 1000, 100_000} {
		path := filepath.Join(b.TempDir(), "events.jsonl")
		write(b, path, nil, steps(count)...)
		b.Run(fmt.Sprint("replay/", count), func(b *testing.B) {
			for b.Loop() {
				if events, err := event.ReadFile(path); err != nil || len(events) != count {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprint("torn/", count), func(b *testing.B) {
			file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
			if err != nil {
				b.Fatal(err)
			}
			defer file.Close()
			for b.Loop() {
				if _, err := file.WriteString(`{"v":1,"seq":`); err != nil {
					b.Fatal(err)
				}
				write(b, path, nil)
			}
		})
	}
}
