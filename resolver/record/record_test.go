package record_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/trigger"
)

func TestAVersion1TaskAndMarkerOpen(t *testing.T) {
	var log event.Log
	for topic, data := range map[string]string{
		"task": `{"trusted":"t","frozen":"f","start":"s","before":"b","parent":"p","merged":["m"],"target":{"name":"topic","head":"p"},` +
			`"aside":{"name":"resolver/pr-2","head":"u"},"base":"main","pull":2,"merge_base":"mb","updating":true,"heard":{"review":3,"comment":4}}`,
		"marker": `{"v":0,"kind":"repair","repair":true,"heard":{"review":3}}`,
	} {
		if err := log.Append(event.Note{Topic: topic, Data: []byte(data)}); err != nil {
			t.Fatal(err)
		}
	}
	task, _ := record.Last[record.Task](&log)
	marker, _ := record.Last[record.Marker](&log)
	wantTask := record.Task{
		Trusted: "t", Frozen: "f", Start: "s", Before: "b", Parent: "p", Merged: []string{"m"},
		Target: record.Branch{Name: "topic", Head: "p"}, Unfinished: record.Branch{Name: "resolver/pr-2", Head: "u"},
		Base: "main", Pull: 2, MergeBase: "mb", Updating: true, Read: record.LastRead{Review: 3, Comment: 4},
	}
	wantMarker := record.Marker{Kind: trigger.Repair, Counted: true, Read: record.LastRead{Review: 3}}
	if diff := cmp.Diff(wantTask, task) + cmp.Diff(wantMarker, marker); diff != "" {
		t.Error(diff)
	}
}

func TestTheWaitForAnotherWorkerDoesNotCountAsTheRunsTime(t *testing.T) {
	var log event.Log
	for _, stage := range []record.Stage{record.Preparing, record.Working, record.Preparing, record.Working} {
		if err := record.Append(&log, stage); err != nil {
			t.Fatal(err)
		}
	}
	events := slices.Clone(log.Since(0))
	for i, minute := range []int64{0, 1, 60, 62} {
		events[i].Time = time.Unix(60*minute, 0)
	}
	if got := record.Elapsed(events); got != 3*time.Minute {
		t.Error(got)
	}
}
