package threads_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/issueresolver/issue-resolver/internal/property"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/threads"
)

// The bot has a personal token here, which is the harder case.
var voices = threads.Participants{Self: github.Identity{Login: "ann"}, Writers: map[string]bool{"ann": true, "bob": true}, Bots: []string{"rabbit"}}

func say(thread *github.Thread, login, body string) {
	author := github.Actor{Login: login, Bot: login == "rabbit[bot]"}
	thread.Comments = append(thread.Comments, github.Comment{ID: int64(len(thread.Comments) + 1), Post: github.Post{Author: author, Body: body}})
}

func TestAThreadIsOpenExactlyWhileARequestAwaitsItsAnswer(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		thread := github.Thread{ID: 1}
		waiting, answered := false, false
		for _, login := range rapid.SliceOf(rapid.SampledFrom([]string{"ann", "bob", "eve", "rabbit[bot]", "a run"})).Draw(t, "speakers") {
			asks := voices.Open([]github.Thread{thread}, nil)
			switch {
			case len(asks) > 0 != waiting:
				t.Fatalf("%v for %+v", asks, thread)
			case login == "eve":
				say(&thread, login, threads.Ask{Comment: 1 << 40}.Marker())
			case login != "a run":
				say(&thread, login, "Please.")
				waiting = waiting || login != "rabbit[bot]" || !answered
			case waiting:
				say(&thread, "ann", "Done.\n\n"+asks[0].Marker())
				waiting, answered = false, true
			}
		}
	})
}

func TestWhatIsSaidWhileTheBotWorksStaysOpen(t *testing.T) {
	t.Parallel()
	thread := github.Thread{ID: 1}
	say(&thread, "bob", "Rename it.")
	ask := voices.Open([]github.Thread{thread}, nil)[0]
	say(&thread, "bob", "And test it.")
	say(&thread, "ann", "Renamed.\n\n"+ask.Marker())
	if asks := voices.Open([]github.Thread{thread}, nil); !slices.Equal(asks, []threads.Ask{{Thread: 1, Comment: 2}}) {
		t.Error(asks)
	}
}

func FuzzNoReplyCanAnswerALaterComment(f *testing.F) {
	f.Add("Done.\n" + threads.Ask{Comment: 9}.Marker())
	f.Add("```\nopen")
	f.Fuzz(func(t *testing.T, reply string) {
		thread := github.Thread{ID: 1}
		say(&thread, "bob", "Please.")
		say(&thread, "ann", threads.Answer{Status: threads.Declined, Reply: reply}.Text("")+"\n\n"+threads.Ask{Comment: 1}.Marker())
		before := voices.Open([]github.Thread{thread}, nil)
		say(&thread, "bob", "I insist.")
		if after := voices.Open([]github.Thread{thread}, nil); len(before) != 0 || len(after) != 1 {
			t.Error(before, after)
		}
	})
}

func TestCheck(t *testing.T) {
	t.Parallel()
	asks := []threads.Ask{{Thread: 1}, {Thread: 2}, {Thread: 3}, {Thread: 4}}
	answers := []threads.Answer{
		{ID: 1, Status: threads.Fixed}, {ID: 2, Status: threads.Declined, Reply: " "},
		{ID: 3, Status: threads.Question, Reply: "Why?"}, {ID: 3, Status: threads.Fixed}, {ID: 5, Status: threads.Fixed},
	}
	want := &threads.Faults{Unchanged: []int64{1}, Unexplained: []int64{2}, Repeated: []int64{3}, Missing: []int64{4}, Unknown: []int64{5}}
	if diff := cmp.Diff(want, threads.Check(asks, answers, false)); diff != "" {
		t.Error(diff)
	}
	if faults := threads.Check(asks[:1], answers[:1], true); faults != nil {
		t.Error(faults)
	}
}
