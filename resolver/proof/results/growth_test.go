package results_test

import (
	"io"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/property"
	"github.com/issueresolver/issue-resolver/resolver/proof/results"
)

func TestCostIsInProportionToTheReport(t *testing.T) {
	for name, format := range map[string]struct {
		read   func(*results.Set, io.Reader) error
		shapes []property.Shape
	}{
		"Go": {(*results.Set).ReadGo, property.Shapes(50,
			`{"Action":"run","Package":"p","Test":"a"}`+"\n", `{"Action":"output","Package":"p","Output":"a"}`+"\n",
			`{"Action":"fail","Package":"p"}`+"\n", `{"Action":"fail","Package":"p","Test":"a"}`+"\n", "[", "{", "\n")},
		"Jest": {func(s *results.Set, r io.Reader) error { return s.ReadJest(r, "/") }, []property.Shape{
			{`{"testResults":[{"name":"`, "long/folder/name/", `","assertionResults":[`, `{"title":"b"},`, `{}]}]}`},
			{`{"testResults":[`, `{"status":"failed","message":"a"},`, `{}]}`},
			{`{"a":`, "[", "", "]", "}"},
		}},
		"records": {func(s *results.Set, r io.Reader) error { return s.ReadRecords(r, "/") }, []property.Shape{
			{`{"status":"failed","titles":[`, `"a",`, `"b"],"output":"`, `TypeError: a is not a function\n at `, `"}`},
		}},
		"JUnit": {(*results.Set).ReadJUnit, property.Shapes(50,
			"<testsuite>", `<testcase name="a">`, "</testcase>", `<testcase name="a"/>`, "<failure>", "</failure>",
			"a", "&amp;", "<![CDATA[a]]>", "<!-- -->", `<a xmlns:b="c">`, `<!DOCTYPE a [<!ENTITY b "&b;&b;">]>`)},
		"Cargo": {(*results.Set).ReadCargo, append(property.Shapes(50,
			"test a ... ok\n", "test a ... FAILED\n", "---- a stdout ----\n", "failures:\n", "  Doc-tests ", "a", "\n",
			"error: a\n", "error: could not compile `a`\n"),
			property.Shape{"  Doc-tests ", "a_long_crate_name", "\n", "test b ... ok\n"})},
		"TAP": {(*results.Set).ReadTAP, property.Shapes(50, "1..1\n", "ok 1 ", "not ok 1 ", "a", " ", "# skip", "\n",
			"}\n", "    ok 1 a\n", "# Subtest: a\n", "  ---\n")},
		"CTest": {(*results.Set).ReadCTestLog, property.Shapes(50, "1/1 Test: ", "a", "\n", "-----\n", "Test Failed.\n")},
	} {
		t.Run(name, func(t *testing.T) {
			property.Linear(t, func(report string) {
				_ = format.read(&results.Set{}, strings.NewReader(report)) // most are malformed
				results.NotBuilt(report)
			}, format.shapes...)
		})
	}
}
