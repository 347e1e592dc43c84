package results_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

func BenchmarkRead(b *testing.B) {
	for name, format := range map[string]struct {
		read             func(*results.Set, io.Reader) error
		start, test, end string
	}{
		"Go": {(*results.Set).ReadGo, "", `{"Action":"run","Package":"p","Test":"Test%[1]d"}
{"Action":"output","Package":"p","Test":"Test%[1]d","Output":"--- PASS: Test%[1]d (0.00s)\n"}
{"Action":"pass","Package":"p","Test":"Test%[1]d"}
`, ""},
		"JUnit": {(*results.Set).ReadJUnit, "<testsuite>", `<testcase classname="a.b" name="test_%d" time="0.001"/>`, "</testsuite>"},
		"TAP":   {(*results.Set).ReadTAPFile, "TAP version 13\n", "ok %[1]d - test %[1]d\n", ""},
	} {
		for _, tests := range []int{2000, 20_000} {
			report := []byte(format.start)
			for i := range tests {
				report = fmt.Appendf(report, format.test, i+1)
			}
			text := string(report) + format.end
			b.Run(fmt.Sprint(name, "/tests=", tests), func(b *testing.B) {
				for b.Loop() {
					var set results.Set
					if err := format.read(&set, strings.NewReader(text)); err != nil || set.Count(results.Passed) != tests {
						b.Fatal(set.Len(), err)
					}
				}
			})
		}
	}
}
