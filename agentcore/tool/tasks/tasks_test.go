package tasks_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tasks"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
)

func TestDataHoldsTheWholeChecklist(t *testing.T) {
	want := []tasks.Task{{Title: "Reproduce", Status: tasks.Done}, {Title: "Fix", Status: tasks.Doing}}
	observation := tooltest.Succeeds(t, tasks.New(tool.Env{}), tooltest.Arguments{"tasks": want}, "1 of 2 done.")
	var got tasks.Checklist
	if err := json.Unmarshal(observation.Data, &got); err != nil || !slices.Equal(got.Tasks, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBadTasksAreFeedback(t *testing.T) {
	for task, want := range map[string]string{
		`{"title":"a","status":"later"}`: "tasks[0].status must be one of",
		`{"title":" ","status":"todo"}`:  "tasks[0].title must have",
	} {
		if _, err := tasks.New(tool.Env{}).Bind(`{"tasks":[` + task + `]}`); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", task, err)
		}
	}
}
