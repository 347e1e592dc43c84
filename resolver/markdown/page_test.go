package markdown

import (
	"regexp"
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/property"
)

func TestHTML(t *testing.T) {
	checkTable(t, func(s string) string { return strings.ReplaceAll(HTML(s), "\n", "") }, [][2]string{
		{"# A\n\n- **b** `<c>`", "<h3>A</h3><ul><li><strong>b</strong> <code>&lt;c&gt;</code></li></ul>"},
		{"|a|\n|-|\n|1|", "<table><thead><tr><th>a</th></tr></thead><tbody><tr><td>1</td></tr></tbody></table>"},
		{"<script>a</script> List<T>", "<p>&lt;script&gt;a&lt;/script&gt; List&lt;T&gt;</p>"},
		{`![a](https://example.com/"a.png)`, `<p><a href="https://example.com/%22a.png" rel="noreferrer">a</a></p>`},
		{"see https://example.com.", `<p>see <a href="https://example.com" rel="noreferrer">https://example.com</a>.</p>`},
		{"[a](javascript:b) <javascript:c> [d](/logout) ![e](data:image/png,f)", "<p>a javascript:c d e</p>"},
	})
}

func TestHTMLHasOnlyTheTagsOfProseAndCostsInProportion(t *testing.T) {
	allowed := regexp.MustCompile(`</?(p|br|hr|h[3-6]|ul|ol|li|em|strong|pre|code|blockquote|table|thead|tbody|tr|th|td|a)>|` +
		`<ol start="\d+">|<code class="language-[^"<>]*">|<a href="(?i:https?)://[^"<>]*" rel="noreferrer">`)
	shapes := append(property.Shapes(30, pieces...), costly...)
	property.Linear(t, func(s string) { HTML(s) }, append(shapes, property.Shape{"", "*a_"})...)
	for _, shape := range shapes {
		if page := HTML(shape.Text(200)); strings.Contains(allowed.ReplaceAllString(page, ""), "<") {
			t.Errorf("%q gave %s", shape, page)
		}
	}
}
