package joblog_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/proof/joblog"
)

func TestASearchShowsWhatFollowsAMatchAndSaysWhereItStopped(t *testing.T) {
	log := "before\r\n\x1b[31mPanic\x1b[0m\r\n" + strings.Repeat("trace\r\n", 9)
	if got, _ := joblog.Search(strings.NewReader(log), "panic", 1000); got != "2\tPanic\n3\ttrace\n4\ttrace\n5\ttrace\n6\ttrace\n7\ttrace\n" {
		t.Errorf("%q", got)
	}
	if got, _ := joblog.Search(strings.NewReader(log), "trace", 10); got != "3\ttrace\n4\ttrace\n[The rest of the log was not searched.]" {
		t.Errorf("%q", got)
	}
}
