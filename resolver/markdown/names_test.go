package markdown_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/markdown"
)

func TestNamesStayDistinguishable(t *testing.T) {
	long := strings.Repeat("suite > ", 20)
	for _, names := range [][]string{
		{long + "one", long + "two"},
		{long + "one" + long, long + "two" + long},
	} {
		first, second, _ := strings.Cut(markdown.Names(names, 2), ", ")
		if !strings.Contains(first, "one") || !strings.Contains(second, "two") {
			t.Errorf("%s and %s", first, second)
		}
	}
	if got := markdown.Names([]string{"__init__", "a`b", "c"}, 2); got != "`__init__`, ``a`b`` and 1 more" {
		t.Error(got)
	}
}
