package event_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/event"
)

func TestBranchesShareALogOfVersion1AndComeBackApart(t *testing.T) {
	path := saved(t, fixture(t))
	log, err := event.OpenFile(path)
	if err != nil {
		t.Fatal(err)
	}
	log.SetMask(func(text string) string { return strings.ReplaceAll(text, "secret", "***") })
	before, heard := event.Sum(log.Since(0)), 0
	log.Subscribe(func(event.Event) { heard++ })
	first, second := log.Branch(1), log.Branch(2)
	for _, err := range []error{
		first.Append(event.SideCall{Cost: 1}), second.Append(event.Message{Text: "a secret"}),
		log.Append(event.Note{Topic: "own"}), second.Append(event.SideCall{Cost: 2}), log.Close(),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	written, _ := os.ReadFile(path)
	if count := strings.Count(string(written), `{"v":2,`); count != 3 || heard != 4 {
		t.Errorf("%d events have version 2, and %d were heard", count, heard)
	}

	log, err = event.OpenFile(saved(t, slices.Concat(written, []byte(`{"v":2,"se`))))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	events := log.Branch(2).Since(0)
	if len(events) != 2 || events[1].Seq != 1 || events[0].Payload.(event.Message).Text != "a ***" {
		t.Errorf("the second branch has %+v", events)
	}
	if steps := event.Sum(log.Since(0)).Steps - before.Steps; steps != 2 {
		t.Errorf("the whole log counts %d of the branches' steps", steps)
	}
}
